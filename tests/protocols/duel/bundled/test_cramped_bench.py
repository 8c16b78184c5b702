import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("cramped_bench", "env.py", "CrampedBenchEnv")
Part = load("cramped_bench", "env.py", "Part")
Policy = load("cramped_bench", "policy.py", "Policy")


class BranchByBranch:
    """Finishes one ingredient at a time, ordered by a key on its size and its whole branch's."""

    def __init__(self, key):
        self.key = key

    def order(self, name):
        branches = [self.order(each) for each in self.ingredients[name]]
        branches.sort(key=lambda branch: self.key(self.sizes[branch[-1]], sum(map(self.sizes.get, branch))))
        return [part for branch in branches for part in branch] + [name]

    def act(self, observation):
        if rows := re.findall(r"(\w) \(size (\d+)\): ([A-Z ]*)", observation):
            self.sizes = {name: int(size) for name, size, _ in rows}
            self.ingredients = {name: ingredients.split() for name, _, ingredients in rows}
            self.todo = self.order(rows[0][0])
        return "make " + self.todo.pop(0)


def play(order):
    """B beside its ingredient C takes 2 + 6, the whole bench, so A has to wait."""
    env = Env()
    env.reset(0)
    env.parts = {"M": Part(1, ["A", "B"]), "A": Part(5, []), "B": Part(2, ["C"]), "C": Part(6, [])}
    env.machine, env.space, env.unmade = "M", 8, dict(env.parts)
    return [env.step(f"make {name}") for name in order][-1]


def test_ingredients_free_their_space_only_after_the_part_is_made():
    assert "Bench: B (2 of 8 units)" in play("cb")[0]
    assert play("CBAM")[1:4] == (1, True, False)
    assert play("CA")[:4] == ("Making A takes 11 units of 8. You lose.", 0, True, False)


def test_a_part_that_cannot_be_made_changes_nothing():
    assert play("AM")[0].startswith("M still needs B. Bench: A (5 of 8 units).")
    assert play("AA")[0].startswith("A is already on the bench. Bench: A (5 of 8 units).")


@pytest.mark.parametrize(
    "key",
    [lambda size, branch: 0, lambda size, branch: size, lambda size, branch: -branch],
    ids=["as listed", "smallest first", "biggest branch first"],
)
def test_the_obvious_orders_usually_fail(key):
    assert win_rate(Env, lambda: BranchByBranch(key)) < 0.5


def test_the_policy_wins_with_turns_to_spare():
    assert win_rate(Env, Policy, max_turns=21) == 1


@pytest.mark.parametrize("command", ["", "make", "make 7", "make A B", "build A"])
def test_a_bad_command_costs_a_turn(command):
    env = Env(max_turns=2)
    env.reset(0)
    observation, *outcome = env.step(command)
    assert observation.startswith("Use ")
    assert outcome == [0, False, False, {}]
    assert env.step(command)[1:4] == (0, False, True)


@pytest.mark.parametrize(
    ("order", "outcome"),
    [
        ("S A", "Bench: S A (7 of 9 units)"),
        ("S A B", "Bench: A B (5 of 9 units)"),
        ("S M A", "M still needs A B. Bench: S (4 of 9 units)"),
        ("S A B M", "You win"),
        ("S A B S M", "takes 10 units of 9. You lose"),
    ],
)
def test_a_shared_ingredient_stays_until_its_last_use(order, outcome):
    env = Env(level=2)
    env.reset(0)
    env.parts = {"M": Part(1, ["A", "B"]), "A": Part(3, ["S"]), "B": Part(2, ["S"]), "S": Part(4, [])}
    env.machine, env.space, env.unmade = "M", 9, dict(env.parts)
    assert outcome in env.step(f"make {order}")[0]

import re

import pytest

from tests.support.bundled import episode, load, win_rate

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
    env.game.parts = {"M": Part(1, ["A", "B"]), "A": Part(5, []), "B": Part(2, ["C"]), "C": Part(6, [])}
    env.game.machine, env.game.space = "M", 8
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
    ("commands", "outcome"),
    [
        (["use 1"], "Bench: C A B. Moves left: 2."),
        (["use 1 2"], "You win."),
        (["use 1", "use 2 3", "USE 2, 1"], "You win."),  # a bad list changes nothing, and a win stops a list
        (["use 2 1"], "Bench: C B A. Moves left: 1."),
        (["use 2 2 1 2"], "Bench: C A B. Moves left: 0. Turns left: 23. You lose."),
    ],
)
def test_a_jig_lists_the_places_that_it_takes_from(commands, outcome):
    env = Env(level=2)
    env.reset(0)
    env.game.jigs, env.game.moves_left = {"1": [2, 0, 1], "2": [1, 0, 2]}, 3
    env.game.bench, env.game.wanted = list("ABC"), list("ACB")
    assert outcome in [env.step(command)[0] for command in commands][-1]


def test_the_winning_jigs_give_the_wanted_order_by_the_stated_rules():
    (opening, command, _), reward = episode(Env(level=6), Policy(), 0)
    rows = {name: row.split() for name, row in re.findall(r"(?m)^(Jig \d|Wanted|Bench): ([\w ]+)", opening)}
    for jig in command.split()[1:]:
        rows["Bench"] = [rows["Bench"][int(place) - 1] for place in rows[f"Jig {jig}"]]
    assert reward == 1 and rows["Bench"] == rows["Wanted"]

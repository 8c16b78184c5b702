from fractions import Fraction

import pytest

from sparring.content.games.nullify import written
from sparring.content.games.players.nullify import apply
from tests.support.games import new_game, play, reference, started

SPARE = [(1, 1), (2, 1)]


def puzzle(*units):
    env = started("nullify")
    env.units = list(units)
    return env


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ((1, 3), (1, 6), "+1/2"),
        ((-7, 1), (2, 1), "-5"),
        ("times 4", (-3, 2), "-6"),
        ((6, 1), "divide by 4", "+3/2"),
        ("square", (-2, 3), "+4/9"),
        ("root", (49, 4), "+7/2"),
        ("reciprocal", (-2, 5), "-5/2"),
        ("floor", (-3, 2), "-2"),
        ("floor", (7, 2), "+3"),
        ("ceiling", (-3, 2), "-1"),
        ("ceiling", (7, 2), "+4"),
        ("square", (1000, 1), "+1000000"),
    ],
)
def test_the_result_goes_to_the_end(first, second, result):
    for command in ("0 2", "(2, 0)", "[0] [2]", "0 and 2"):
        observation = puzzle(first, (1, 1), second, (2, 1)).step(command)[0]
        assert observation == f"Units: [0] +1, [1] +2, [2] {result}\nSteps left: 49"


@pytest.mark.parametrize(("first", "second"), [((5, 3), (-5, 3)), ("floor", (1, 2)), ("ceiling", (-1, 2))])
def test_zero_vanishes_and_only_an_empty_list_pays(first, second):
    assert puzzle(first, second, *SPARE).step("0 1")[:3] == ("Units: [0] +1, [1] +2\nSteps left: 49", 0, False)
    assert puzzle(first, second).step("0 1")[1:3] == (1, True)


@pytest.mark.parametrize(
    ("first", "second", "command"),
    [
        ("root", (2, 1), "0 1"),
        ("root", (4, 3), "0 1"),
        ("root", (-4, 1), "0 1"),
        ("root", "square", "0 1"),
        ("square", (1001, 1), "0 1"),
        ("square", (1, 1001), "0 1"),
        ((1, 1), (1, 1), "1 1"),
        ((1, 1), (1, 1), "0 4"),
        ((1, 1), (1, 1), "0 1 2"),
    ],
)
def test_an_invalid_pair_changes_nothing(first, second, command):
    env = puzzle(first, second, *SPARE)
    assert env.step(command)[0].startswith("Invalid")
    assert env.units == [first, second, *SPARE]


@pytest.mark.parametrize("units", [SPARE, [(1, 1), (-1, 1), "square"], [*SPARE, "root"]])
def test_the_game_ends_unpaid_when_no_move_is_left(units):
    assert puzzle(*units).step("0 1")[1:3] == (0, True)


@pytest.mark.parametrize(("strict", "sizes"), [(False, range(3, 8)), (True, range(5, 11))])
def test_every_puzzle_is_cleared_by_replaying_its_construction(strict, sizes):
    seen = set()
    for seed in range(1000):
        env = started("nullify", strict, seed)
        first, *rest = env.solution
        seen.add(len(rest))
        running, number = env.units.index(first), Fraction(*first)
        for unit in rest:
            other = next(index for index, held in enumerate(env.units) if held == unit and index != running)
            _, reward, terminated, *_ = env.step(f"{running} {other}")
            running, number = len(env.units) - 1, apply(written(unit), number)  # by Fraction, apart from the game
            assert env.units[-1:] == ([number.as_integer_ratio()] if number else [])
        assert (reward, terminated) == (1, True)
    assert seen == set(sizes)


@pytest.mark.parametrize("strict", [False, True])
def test_the_reference_solves_puzzles_from_the_observation(strict):
    assert all(play(new_game("nullify", strict), seed, reference("nullify")).score == 1 for seed in range(100))

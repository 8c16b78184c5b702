import re
from itertools import pairwise

import pytest

from sparring.content.games.chess import cycles
from tests.support.games import new_game, play, reference, repeat, started


def paths(strict, seed):
    """Each piece's position on all twelve boards, read from the pictures."""
    text = "".join(play(new_game("chess", strict), seed, repeat("")).observations)
    found = {}
    for row, line in re.findall(r"^ ?(\d+)((?:  \S){15})$", text, re.MULTILINE):
        for column, mark in enumerate(line.split()):
            if mark != ".":
                found.setdefault(mark, []).append((int(row), column))
    return found


def staged():
    """A walks right along row 0, and wraps on board 8. The others stand on row 1 or 2, at (1,1), (1,2) and so on."""
    env = started("chess")
    env.paths = bytes((8 + board) % 15 for board in range(12)) + b"".join(bytes([16 + at]) * 12 for at in range(11))
    return env


@pytest.mark.parametrize(
    ("command", "right"),
    [
        ("A:(0,0)", 1),
        ("A:(0,14)", 0),
        ("A:(0,15)", 0),
        ("A:(0,0), b:(1,1), C:(2,1)", 2),
        ("{c = [01, 02]; a 0 0}.", 2),
        ("A:(0,0), A:(0,0), A:(0,0)", 1),
        ("A:(0,0), A:(0,1)", 0),
        ("Z:(0,0), B:(1), C:(1,2)", 1),
        ("A:(0,0), " + ", ".join(f"{letter}:(1,{at})" for at, letter in enumerate("BCDEFGHIJKL", 1)), 12),
        (", ".join(f"{letter}:(1,{at})" for at, letter in enumerate("BCDEFGHIJKL", 1)) + ", A:(0,0)", 12),
    ],
)
def test_the_reward_is_the_share_of_pieces_predicted(command, right):
    assert staged().step(command)[1] == right / 12


def test_the_next_board_is_shown_whatever_was_predicted():
    right, wrong = (staged().step(command)[0] for command in ("A:(0,0)", "A:(5,5)"))
    assert right == wrong
    assert right.splitlines()[:4] == [
        "Board 8",
        "    0  1  2  3  4  5  6  7  8  9 10 11 12 13 14",
        " 0  A  .  .  .  .  .  .  .  .  .  .  .  .  .  .",
        " 1  .  B  C  D  E  F  G  H  I  J  K  L  .  .  .",
    ]


@pytest.mark.parametrize(("strict", "pieces"), [(False, 12), (True, 22)])
def test_every_piece_is_always_seen_and_moves_as_the_rules_say(strict, pieces):
    for seed in range(60):
        found = paths(strict, seed)
        assert [len(path) for path in found.values()] == [12] * pieces
        for path in found.values():
            moves = [((c - a + 7) % 15 - 7, (d - b + 7) % 15 - 7) for (a, b), (c, d) in pairwise(path)]
            assert all(0 < max(abs(down), abs(across)) <= 2 for down, across in moves)
            assert any(moves[period:] == moves[:-period] for period in (1, 2, 3, 4))


def test_any_cycle_that_fits_seven_boards_predicts_the_rest():
    for rule in cycles():
        moves = (rule * 11)[:11]
        fitting = [period for period in (1, 2, 3, 4) if moves[period:6] == moves[: 6 - period]]
        assert fitting
        assert all((moves[:period] * 11)[:11] == moves for period in fitting)


def test_the_reference_predicts_everything_from_the_observations():
    assert all(play(new_game("chess", True), seed, reference("chess")).rewards == [1] * 5 for seed in range(60))

from collections import deque
from itertools import combinations

import pytest

from sparring.content.games.snake import PICTURE, cell_at
from tests.support.games import started


def position(strict, body, heading, **others):
    """A snake given tail first as (row, column, mark), with apples and obstacles."""
    env = started("snake", strict)
    env.board, env.heading = bytearray(PICTURE, "ascii"), heading
    env.body = deque(cell_at(row, column) for row, column, _ in body)
    for row, column, mark in [*body, *others.values()]:
        env.board[cell_at(row, column)] = ord(mark)
    return env


def grid(observation):
    return [line[2:].replace(" ", "") for line in observation.splitlines() if line[:1].isdigit()]


SHORT = [(1, 1, ">"), (1, 2, "H")]
COILED = [(2, 1, "^"), (1, 1, ">"), (1, 2, "v"), (2, 2, "H")]


def test_the_body_follows_the_head():
    observation, reward, *_ = position(True, SHORT, "right").step(" [Down] ")
    assert (grid(observation)[1:3], reward) == (["#.v......#", "#.H......#"], 0)
    assert "Head at row 2, column 2, heading down." in observation


def test_an_apple_pays_grows_the_snake_and_is_replaced():
    observation, reward, *_ = position(True, SHORT, "right", apple=(1, 3, "A")).step("right")
    assert (grid(observation)[1][:4], reward) == ("#>>H", 1)
    assert "".join(grid(observation)).count("A") == 1


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("body", "heading", "move"),
    [(SHORT, "right", "up"), (SHORT, "right", "right"), ([(3, 1, "^"), *COILED], "down", "left")],
    ids=["wall", "obstacle", "body"],
)
def test_a_collision_moves_nothing_and_ends_only_a_strict_game(strict, body, heading, move):
    env = position(strict, body, heading, obstacle=(1, 3, "#"))
    before = grid(env.render())
    observation, reward, terminated, *_ = env.step(move)
    assert (observation.splitlines()[0], grid(observation), reward, terminated) == ("Collision.", before, 0, strict)


def test_the_head_may_take_the_cell_that_the_tail_leaves():
    observation, _, terminated, *_ = position(True, COILED, "down").step("left")
    assert (grid(observation)[1:3], terminated) == (["#>v......#", "#H<......#"], False)


def test_reversing_is_invalid_and_not_fatal():
    observation, _, terminated, *_ = position(True, SHORT, "right").step("left")
    assert "cannot reverse" in observation
    assert (grid(observation)[1], terminated) == ("#>H......#", False)


def test_boards_have_three_apples_and_obstacles_that_touch_nothing():
    for seed in range(200):
        rows = grid(started("snake", seed=seed).render())
        obstacles = [(row, column) for row in range(1, 9) for column in range(1, 9) if rows[row][column] == "#"]
        assert "".join(rows).count("A") == 3
        assert 4 <= len(obstacles) <= 5
        assert all(2 <= index <= 7 for cell in obstacles for index in cell)
        assert all(max(abs(a - c), abs(b - d)) > 1 for (a, b), (c, d) in combinations(obstacles, 2))

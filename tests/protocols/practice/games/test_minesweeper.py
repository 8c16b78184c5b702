import pytest

from sparring.content.games.minesweeper import CELLS
from tests.support.games import started

MINES = [(0, 0), (0, 2), (1, 8), (8, 0)]


def laid(strict=True):
    env = started("minesweeper", strict)
    env.lay(sum(CELLS[9 * row + column] for row, column in MINES))
    return env


def grid(observation):
    return [line[2:].replace(" ", "") for line in observation.splitlines() if line[:1].isdigit()]


def test_a_zero_opens_its_region_and_counts_do_not_wrap_round():
    assert grid(laid().step("uncover (5,5)")[0]) == [
        "???10001?",
        "12110001?",
        "000000011",
        *["000000000"] * 4,
        "110000000",
        "?10000000",
    ]


def test_a_digit_opens_alone_and_a_flag_stays_shut():
    env = laid()
    assert grid(env.step("UNCOVER [0, 1]")[0])[:2] == ["?2???????", "?????????"]
    env.step("flag 4 4")
    assert grid(env.step("uncover(5,5)")[0])[4] == "0000F0000"


def test_flags_pay_cost_and_cannot_be_farmed():
    env = laid()
    commands = ["flag (0,0)", "flag (0,0)", "unflag (0,0)", "unflag (0,0)", "flag (4,4)", "unflag (4,4)"]
    assert [env.step(command)[1] for command in commands] == [0.25, 0, -0.25, 0, -0.25, 0.25]


def test_a_right_flag_looks_like_a_wrong_one():
    right, wrong = (laid().step(f"flag (0,{column})")[0] for column in (0, 1))
    assert right.replace("F ?", "? F") == wrong


def test_flags_run_out():
    env = laid()
    steps = [env.step(f"flag (4,{column})") for column in range(5)]
    assert [step[1] for step in steps] == [-0.25] * 4 + [0]
    assert "all your flags are in use" in steps[-1][0]


def test_flagging_exactly_the_mines_ends_the_game_with_a_score_of_one():
    env = laid()
    assert [env.step(f"flag {cell}")[1:3] for cell in MINES] == [(0.25, False)] * 3 + [(0.25, True)]


@pytest.mark.parametrize(("strict", "ends"), [(True, [True]), (False, [False, False, True])])
def test_lives(strict, ends):
    env = laid(strict)
    assert [env.step(f"uncover {cell}")[2] for cell in MINES[: len(ends)]] == ends


def test_an_exploded_mine_cannot_be_flagged_and_need_not_be():
    env = laid(strict=False)
    assert grid(env.step("uncover (0,0)")[0])[0] == "*????????"
    assert [env.step(f"flag {cell}")[1:3] for cell in MINES] == [(0, False), (0.25, False), (0.25, False), (0.25, True)]


def test_boards_have_10_to_20_mines_and_open_on_a_zero():
    boards = [started("minesweeper", seed=seed) for seed in range(200)]
    assert {env.mines.bit_count() for env in boards} == set(range(10, 21))
    for env in boards:
        mines = [divmod(place, 9) for place, cell in enumerate(CELLS) if cell & env.mines]
        shown = "".join(grid(env.render()))
        assert "0" in shown
        for place, mark in enumerate(shown):
            row, column = divmod(place, 9)
            near = sum(abs(row - r) <= 1 and abs(column - c) <= 1 for r, c in mines)
            assert mark == "?" or (int(mark) == near and (row, column) not in mines)

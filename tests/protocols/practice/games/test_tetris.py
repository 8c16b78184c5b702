import pytest

from tests.support.games import started


def well(observation):
    """The rows that hold anything, top first."""
    rows = [line[2:].replace(" ", "") for line in observation.splitlines() if line[:2].strip().isdigit()]
    return [row for row in rows if "#" in row]


def drop(*moves, strict=True):
    env = started("tetris", strict)
    for env.piece, command in moves:
        observation, reward, terminated, *_ = env.step(command)
    return well(observation), reward, terminated, observation


@pytest.mark.parametrize(
    ("piece", "command", "rows"),
    [
        ("I", "5 0", ["....####"]),
        ("I", "8 90", [".......#"] * 4),
        ("O", "7 270", ["......##"] * 2),
        ("T", "(2, 90)", ["..#.....", ".##.....", "..#....."]),
        ("T", "2 180", ["..#.....", ".###...."]),
        ("S", "1 0", [".##.....", "##......"]),
        ("Z", "1 90", [".#......", "##......", "#......."]),
        ("J", "Column 1, angle 90", ["##......", "#.......", "#......."]),
        ("L", "1 90\u00b0", ["#.......", "#.......", "##......"]),
        ("L", "1 270", ["##......", ".#......", ".#......"]),
    ],
)
def test_pieces_turn_clockwise_and_land_by_their_leftmost_column(piece, command, rows):
    assert drop((piece, command))[0] == rows


def test_a_piece_rests_on_what_it_first_meets():
    assert drop(("O", "1 0"), ("I", "2 0"), ("O", "4 0"))[0] == ["...##..."] * 2 + [".####..."] + ["##......"] * 2
    assert drop(("O", "1 0"), ("L", "2 270"))[0] == [".##.....", "###.....", "###....."]


def test_full_rows_pay_one_each_and_the_rest_falls():
    assert drop(("O", "1 0"), ("O", "3 0"), ("O", "5 0"), ("I", "7 90"), ("I", "8 90"))[:2] == (["......##"] * 2, 2)
    assert drop(("I", "1 0"), ("I", "5 0"), strict=False)[:2] == (["########.."], 0)
    assert drop(("I", "1 0"), ("I", "5 0"), ("O", "9 0"), strict=False)[:2] == (["........##"], 1)


def test_the_game_ends_when_a_piece_rests_above_the_top():
    tower = [("I", "1 90")] * 2
    assert not drop(*tower)[2]
    assert drop(*tower, ("O", "1 0"))[2]
    assert not drop(*tower, ("O", "1 0"), strict=False)[2]


@pytest.mark.parametrize("command", ["6 0", "0 0", "9 90", "1 45", "1 360", "1 -90", "1"])
def test_an_invalid_drop_keeps_the_piece(command):
    rows, reward, terminated, observation = drop(("I", command))
    assert (rows, reward, terminated) == ([], 0, False)
    assert all(text in observation for text in ("Invalid", "Piece: I", "Steps left: 63"))


def test_the_next_piece_comes_as_announced():
    env = started("tetris")
    for column in (1, 4, 7, 1, 4, 7):
        announced = env.render().partition("Next piece: ")[2][0]
        assert f"Piece: {announced}" in env.step(f"{column} 0")[0]

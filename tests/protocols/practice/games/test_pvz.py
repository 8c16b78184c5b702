import re

import pytest

from sparring.content.games.pvz import Zombie
from tests.support.games import new_game, play, repeat, started


def lawn(*zombies, sun=1000, strict=False):
    """Zombies as (row, column, health, attack), leftmost first."""
    env = started("pvz", strict)
    env.sun = sun
    for row, *zombie in zombies:
        env.lanes[row].zombies.append(Zombie(*zombie))
    return env


def zombies(step):
    return re.search(r"health/attack: (.*)", step[0])[1]


def sun(step):
    return int(re.search(r"Sun: (\d+)", step[0])[1])


def test_sun_starts_at_50_and_a_sunflower_pays_from_its_first_turn():
    env = started("pvz")
    commands = ["sunflower 0 0", "Pass", "Sunflower (1, 0);", "pass"]
    assert [sun(env.step(command)) for command in commands] == [35, 70, 65, 110]


@pytest.mark.parametrize(
    ("kind", "cost", "mark"),
    [
        ("shooter", 100, "shooter:2"),
        ("triple", 325, "triple:2"),
        ("wall", 50, "wall:10"),
        ("torch", 125, "torch:2"),
        ("chilli", 300, "."),
        ("chili", 300, "."),
    ],
)
def test_costs_and_health(kind, cost, mark):
    step = lawn().step(f"{kind} 2 1")
    assert sun(step) == 1025 - cost
    assert f"row 2: [0] . [1] {mark} [2] ." in step[0]


@pytest.mark.parametrize(
    ("command", "after"),
    [
        ("pass", "(0,3) 4/1; (1,3) 4/1; (1,5) 8/1; (2,3) 4/1"),
        ("shooter 1 0", "(0,3) 4/1; (1,3) 3/1; (1,5) 8/1; (2,3) 4/1"),
        ("shooter 1 5", "(0,3) 4/1; (1,3) 4/1; (1,5) 7/1; (2,3) 4/1"),
        ("shooter 0 5", "(0,3) 4/1; (1,3) 4/1; (1,5) 8/1; (2,3) 4/1"),
        ("triple 1 0", "(0,3) 3/1; (1,3) 3/1; (1,5) 8/1; (2,3) 3/1"),
        ("triple 0 0; torch 1 2", "(0,3) 3/1; (1,3) 2/1; (1,5) 8/1; (2,3) 4/1"),
        ("shooter 1 0; torch 1 1; torch 1 2; wall 1 3", "(0,3) 4/1; (1,3) 2/1; (1,5) 8/1; (2,3) 4/1"),
        ("torch 1 0; shooter 1 1; torch 1 5", "(0,3) 4/1; (1,3) 3/1; (1,5) 8/1; (2,3) 4/1"),
        ("shooter 1 0; shooter 1 1; shooter 1 2; torch 1 3", "(0,3) 4/1; (1,5) 6/1; (2,3) 4/1"),
        ("chilli 1 4", "(0,3) 4/1; (2,3) 4/1"),
    ],
)
def test_shots_land_before_zombies_move(command, after):
    assert zombies(lawn((0, 4, 4, 1), (1, 4, 4, 1), (1, 6, 8, 1), (2, 4, 4, 1)).step(command)) == after


def test_a_zombie_bites_through_a_wall_and_then_walks_on():
    env = lawn((0, 3, 6, 3))
    steps = [env.step(command) for command in ["wall 0 2", "pass", "pass", "pass", "pass", "pass"]]
    assert [re.search(r"\[2\] (\S+)", step[0])[1] for step in steps[:5]] == [*(f"wall:{n}" for n in (10, 7, 4, 1)), "."]
    assert [zombies(step)[:9] for step in steps] == ["(0,2) 6/3"] * 5 + ["(0,1) 6/3"]


def test_eaten_plants_stop_working():
    env = lawn((0, 3, 9, 3), (1, 3, 9, 3), (2, 6, 9, 1))
    steps = [env.step(command) for command in ["sunflower 0 2; triple 1 2", "pass", "pass"]]
    assert [sun(step) for step in steps] == [660, 695, 720]
    assert zombies(steps[-1]) == "(0,1) 7/3; (1,1) 7/3; (2,3) 7/1"


def test_invalid_placements_are_skipped_and_free():
    step = lawn((1, 4, 4, 1), sun=150).step("wall 0 0; wall 0 0; wall 1 4; wall 3 0; torch 0 1; rose 0 1; wall 0 2")
    assert step[0].splitlines()[:6] == [
        "Invalid placement 2: that cell has a plant or a zombie.",
        "Invalid placement 3: that cell has a plant or a zombie.",
        "Invalid placement 4: that cell is off the lawn.",
        "Invalid placement 5: not enough sun.",
        "Invalid placement 6: expected Type Row Col.",
        "row 0: [0] wall:10 [1] . [2] wall:10 [3] . [4] . [5] . [6] .",
    ]
    assert sun(step) == 75


@pytest.mark.parametrize(("strict", "survived"), [(False, 11), (True, 10)])
def test_doing_nothing_lasts_until_the_first_zombie_has_crossed(strict, survived):
    assert play(new_game("pvz", strict), 0, repeat("pass")).rewards == [1] * survived + [0]


def test_each_wave_is_announced_with_its_strength():
    env = started("pvz")
    env.sun = 10**6
    told = [env.step("chilli 0 0; chilli 1 0; chilli 2 0")[0].partition("next wave: ")[2] for _ in range(19)]
    assert told[3] == "1. Its size: 1. Health/attack of each: 4/1"
    assert told[4] == told[9] == "5. Its size: 2. Health/attack of each: 8/1 or 12/1"
    assert told[18] == "1. Its size: 3. Health/attack of each: 12/1 or 16/1 or 20/1 or 14/3"


def test_waves():
    waves = {}
    for seed in range(30):
        env = started("pvz", seed=seed)
        env.sun = 10**6
        for turn in range(1, 36):
            entered = re.findall(r"\(\d,6\) (\d+/\d)", env.step("chilli 0 0; chilli 1 0; chilli 2 0")[0])
            assert len(entered) == {5: 1, 10: 2, 15: 2, 20: 3, 25: 3, 30: 4, 35: 4}.get(turn, 0)
            waves.setdefault(turn, set()).update(entered)
    assert waves[5] == {"4/1"}
    assert waves[10] == waves[15] == {"8/1", "12/1"}
    assert waves[20] == {"12/1", "16/1", "20/1", "14/3"}
    assert waves[35] == {"16/1", "20/1", "24/1", "18/3"}

import hashlib

import pytest

from tests.support.bundled import episode, load, win_rate

# Fifty episodes of each policy, as they went before the environments took a level.
FIRST_LEVEL = {
    "algae_pond": "415518e037f76817",
    "cramped_bench": "f64666c0840d2f4c",
    "dock_auction": "4c4b9c6a3c9206ae",
    "gantry_crane": "9dfe82ed6e376276",
    "harbour_lamps": "36a30d23878d14ce",
    "masked_shuffle": "437f6c32871298ad",
    "runaway_goose": "2c0b477bfe57ce68",
    "slow_fuse": "3680d29d3ce65818",
    "stall_records": "72600d27eb04c021",
    "stamp_press": "08831d78a742d8a5",
}


@pytest.fixture(params=FIRST_LEVEL)
def name(request):
    return request.param


@pytest.fixture
def new_env(name):
    return load(name, "env.py", name.title().replace("_", "") + "Env")


def test_level_one_keeps_its_episodes(name, new_env):
    policy = load(name, "policy.py", "Policy")
    text = "\n".join(text for seed in range(50) for text in episode(new_env(), policy(), seed)[0])
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == FIRST_LEVEL[name]


def test_the_policy_wins_at_every_level_and_the_naive_player_seldom_does(name, new_env):
    policy, naive = load(name, "policy.py", "Policy"), load(name, "naive.py", "Policy")
    for level in range(1, 9):
        assert win_rate(new_env, policy, seeds=20 if level < 6 else 2, level=level) == 1, level
        assert win_rate(new_env, naive, seeds=20 if level < 6 else 2, level=level) <= 0.25, level


@pytest.mark.parametrize("name", ["cramped_bench", "gantry_crane", "harbour_lamps", "slow_fuse"])
def test_these_policies_still_win_at_level_sixteen(name, new_env):
    assert win_rate(new_env, load(name, "policy.py", "Policy"), seeds=1, level=16) == 1


def test_a_level_far_above_those_checked_still_starts_and_takes_a_bad_command(new_env):
    env = new_env(level=40)
    assert len(env.reset(0)[0]) > len(new_env(level=8).reset(0)[0])
    assert env.step("?")[1:4] == (0, False, False)

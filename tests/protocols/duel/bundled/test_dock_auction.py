import re

import pytest

from tests.support.bundled import load, win_rate

Env = load("dock_auction", "env.py", "DockAuctionEnv")
Policy = load("dock_auction", "policy.py", "Policy")


def read_sale(observation):
    found = re.search(r"You: (\d+) coins, (\d+)/(\d+).*\n.*lot: (\d+).*limit: (\d+)", observation)
    later = re.findall(r"\d+", observation.split("in order:")[1])
    return *map(int, found.groups()), sum(map(int, later))


class Thrifty:
    """Buys whatever it can afford, at the lowest price that takes the lot."""

    def act(self, observation):
        purse, *_, limit, _ = read_sale(observation)
        return f"bid {min(purse, limit)}"


class Drainer:
    """Runs the dealer up on every lot that it can do without, but never overpays."""

    def act(self, observation):
        purse, owned, goal, _, limit, later = read_sale(observation)
        needed = owned + later < goal
        return f"bid {min(purse, limit if needed else max(0, limit - 1))}"


@pytest.fixture
def env():
    env = Env()
    env.reset(0)
    env.lots, env.rate, env.purse, env.dealer_purse, env.goal = [4, 2, 5, 6], 3, 50, 40, 8
    return env


def test_a_sale_from_first_lot_to_last(env):
    assert "You: 50 coins, 0/8 crates. Dealer: 28 coins, rate 3." in env.step("bid 11")[0]
    observation = env.step("BID 15")[0]
    assert "You: 35 coins, 2/8 crates. Dealer: 28 coins, rate 7." in observation
    assert "his limit: 28" in observation  # his coins, which are fewer than 7 * 5
    assert "Dealer: 0 coins" in env.step("bid 27")[0]
    assert env.step("bid 0")[1:4] == (1, True, False)


def test_a_bid_at_the_limit_takes_the_lot(env):
    assert "You: 38 coins, 4/8 crates. Dealer: 40 coins" in env.step("bid 12")[0]


def test_the_game_is_lost_once_too_few_crates_remain(env):
    assert [env.step("bid 0")[1:3] for _ in range(3)] == [(0, False), (0, False), (0, True)]


@pytest.mark.parametrize("command", ["bid 51", "bid -1", "bid 1.5", "bid", ""])
def test_a_bad_bid_costs_only_a_turn(env, command):
    assert "Dealer: 40 coins, rate 3. Turns left: 23.\nCrates in this lot: 4" in env.step(command)[0]


@pytest.mark.parametrize("player", [Thrifty, Drainer])
def test_the_natural_approaches_mostly_lose(player):
    assert win_rate(Env, player) < 0.2


def test_the_policy_wins_every_seed():
    assert win_rate(Env, Policy) == 1


def test_at_a_higher_level_the_rate_cools_and_an_unaffordable_bid_ends_the_list():
    env = Env(level=2)
    env.reset(0)
    env.lots, env.rate, env.opening_rate, env.purse, env.dealer_purse, env.goal = [1, 2, 2, 9], 3, 3, 50, 99, 10
    # The rate goes to 13, and then falls by 3 and by 2. He pays 26 and 20.
    assert "You: 37 coins, 1/10 crates. Dealer: 53 coins, rate 8." in env.step("bid 13 25 19 38 0")[0]

import itertools
from collections import Counter

import pytest

from sparring.content.games.trust import LENIENT_WEIGHTS
from tests.support.games import new_game, reference, repeat, started

WORDS = {"C": "collaborate", "D": "cheat"}


def match(opponent, moves, seed=0):
    """The opponent's replies, and the score."""
    env = started("trust", seed=seed)
    env.opponent = opponent
    steps = [env.step(WORDS.get(move, move)) for move in moves]
    replies = [line.rpartition("opponent ")[2] for line in steps[-1][0].splitlines() if "opponent" in line]
    return "".join("D" if reply == "cheat" else "C" for reply in replies), sum(step[1] for step in steps)


@pytest.mark.parametrize(
    ("opponent", "moves", "replies", "score"),
    [
        ("always collaborate", "CDCDDCC", "CCCCCCC", 17),
        ("always cheat", "CDCDDCC", "DDDDDDD", -4),
        ("tit-for-tat", "CDCDDCC", "CCDCDDC", 8),
        ("tit-for-two-tats", "CDCDDCC", "CCCCCDC", 14),
        ("grudger", "CDCDDCC", "CCDDDDD", 2),
        ("win-stay lose-shift", "CDCDDCC", "CCDDCDD", 5),
        ("detective", "CDCDDCC", "CDCCDDC", 8),
        ("detective", "CCCCCDC", "CDCCDDD", 3),
    ],
)
def test_opponents_and_payoffs(opponent, moves, replies, score):
    assert match(opponent, moves) == (replies, score)


def test_the_random_opponent_tosses_a_fair_coin():
    replies = [match("random", "C" * 10, seed)[0] for seed in range(100)]
    assert 450 < "".join(replies).count("D") < 550
    assert len(set(replies)) > 85


def test_a_wasted_round_earns_nothing_and_is_not_remembered():
    assert match("tit-for-tat", ["D", "maybe", " [ Collaborate ]. "]) == ("CD", 2)


def test_strict_opponents_are_uniform_and_lenient_ones_easier():
    strict, lenient = (Counter(started("trust", rules, seed).opponent for seed in range(1600)) for rules in (1, 0))
    assert len(strict) == 8
    assert all(155 < count < 245 for count in strict.values())
    assert lenient["always cheat"] < 140
    assert lenient["detective"] > 580
    assert lenient["tit-for-two-tats"] > 270


@pytest.mark.parametrize(("strict", "share"), [(False, 0.55), (True, 0.71)])
def test_no_repeated_move_comes_near_the_reference_in_expectation(strict, share):
    scores = {name: Counter() for name in ("reference", "collaborate", "cheat")}
    for opponent, weight in LENIENT_WEIGHTS.items():
        seeds = range(64 if opponent == "random" else 1)
        for name, seed in itertools.product(scores, seeds):
            env = new_game("trust", strict)
            observation, env.opponent = env.reset(seed)[0], opponent
            act = reference("trust") if name == "reference" else repeat(name)
            for _ in range(10):
                observation, reward, *_ = env.step(act(observation))
                scores[name][opponent] += reward * (1 if strict else weight) / len(seeds)
    assert max(scores["collaborate"].total(), scores["cheat"].total()) < share * scores["reference"].total()

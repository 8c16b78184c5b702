"""What holds for all the games, under both rule sets."""

import ast
import itertools
import random
import re
import statistics
import sys
from collections import defaultdict
from functools import cache, partial

import pytest

from sparring.content.games import GAMES, game, random_policy
from sparring.errors import InputError
from sparring.play.instance import Instance, Policy, Script
from tests.support.games import TRIVIAL, at_random, new_game, play, repeat, started
from tests.support.games import reference as full_reference

NARROW = 4  # the width of a reference player's search, where it has one: the full width takes too long here
reference = partial(full_reference, width=NARROW)

every_variant = pytest.mark.parametrize(("name", "strict"), [(name, strict) for name in GAMES for strict in (0, 1)])
JUNK = [
    *("", " ", "\n", "?", ";", "END", "\x00", "\ud800", "-1 -1", "1.5 0", "0 0 0 0", "up down", "don't cheat"),
    *("9" * 5000, "1 " + "9" * 5000, f"flag ({'1' * 5000},1)", f"A:({'1' * 5000},1)", f"wall {'1' * 5000} 1"),
    *("\u0661 \u0660", "\u00b2 \u00b9", "flag (\u0661,\u0662)", "A:(\u0661,\u0662)", "wall \u0661 \u0662"),
    *("flag (-1,2)", "A:(-1,2)", "wall -1 2", " " * 50_000 + "x", "1" + " " * 50_000 + "x", "(" * 50_000, ";x" * 5000),
]


@cache
def episodes(name, strict, player):
    count = 200 if name == "trust" else 12
    return [play(new_game(name, strict), seed, player(name)) for seed in range(count)]


def erratic(name):
    """Mostly the reference, so that scores take many values."""
    rng, good, bad = random.Random(name), reference(name), at_random(name)
    if name in ("nullify", "collapse"):  # one reference cannot recover from a slip, and the other is slow to
        return good

    def act(observation):
        rng.seed(observation)
        best, other = good(observation), bad(observation)
        return best if rng.random() < 0.8 else other

    return act


def test_the_catalogue_has_the_published_games_and_step_limits():
    limits = {name: game(name, strict=True).max_turns for name in GAMES}
    assert list(limits.items()) == [
        *[("chess", 5), ("minesweeper", 64), ("nullify", 50), ("tetris", 64)],
        *[("snake", 64), ("pvz", 64), ("trust", 10), ("collapse", 30)],
    ]
    with pytest.raises(InputError, match="Did you mean 'snake'"):
        game("snak", strict=False)
    with pytest.raises(InputError, match="no such game"):
        random_policy("catalogue")


@pytest.mark.parametrize("name", GAMES)
def test_sources_need_the_standard_library_alone(name):
    nodes = list(ast.walk(ast.parse(game(name, strict=False).source + random_policy(name))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names


@every_variant
def test_a_seed_gives_one_episode_whatever_came_before(name, strict):
    env, before = new_game(name, strict), random.getstate()
    for seed, episode in list(enumerate(episodes(name, strict, at_random)))[11::-1]:
        assert play(env, seed, at_random(name)) == episode
    assert random.getstate() == before


@every_variant
def test_seeds_give_different_episodes(name, strict):
    assert len({tuple(episode.observations) for episode in episodes(name, strict, at_random)[:12]}) == 12
    assert len({str(play(new_game(name, strict), seed, at_random(name))) for seed in (1, -1, 2**70)}) == 3


@every_variant
async def test_the_sandbox_gives_the_same_episode_under_any_hash_seed(box, name, strict):
    expected = episodes(name, strict, erratic)[1]
    for hash_seed in (1, 2):
        with Instance(box, game(name, strict=strict), hash_seed=hash_seed) as instance:
            (trace,) = await instance.play_batch([Script(1, expected.commands)])
        assert trace.observations == expected.observations
        assert [step.reward for step in trace.steps] == expected.rewards


@pytest.mark.parametrize("name", GAMES)
async def test_the_players_make_the_same_moves_in_the_sandbox(box, name):
    for source, player in ((game(name, strict=True).policy, reference), (random_policy(name), at_random)):
        expected = episodes(name, 1, player)[0]
        with Policy(box, f"{source}\nPolicy.width = {NARROW}") as policy:
            assert [await policy.act(seen) for seen in expected.observations[:-1]] == expected.commands


@every_variant
def test_junk_costs_a_step_and_is_never_taken_for_a_move(name, strict):
    for junk in JUNK:
        observation, reward, terminated, truncated, _ = started(name, strict, max_turns=1).step(junk)
        assert "invalid" in observation.lower(), junk[:30]
        assert reward == (name == "pvz")  # that turn was survived
        assert terminated != truncated
        assert len(observation) < 1000


@every_variant
def test_shuffled_commands_never_raise_and_the_step_limit_holds(name, strict):
    rng = random.Random(0)
    words = [word for episode in episodes(name, strict, at_random) for word in " ".join(episode.commands).split()]
    for seed in range(20):
        episode = play(new_game(name, strict), seed, lambda _: " ".join(rng.choices(words, k=rng.randint(1, 3))))
        assert len(episode.commands) <= game(name, strict=strict).max_turns


@every_variant
def test_nothing_is_earned_after_the_end(name, strict):
    env = new_game(name, strict, max_turns=3)
    episode = play(env, 0, reference(name))
    assert episode.observations[-1].endswith("The game is over.")
    assert env.step(episode.commands[-1]) == ("The game is over.", 0.0, True, False, {})


@every_variant
def test_the_rules_come_once_and_their_example_is_well_formed(name, strict):
    opening, *later = episodes(name, strict, reference)[0].observations
    assert all(topic in opening for topic in ("Command:", "Reward for a"))
    assert not any("Command:" in observation for observation in later)
    example = re.search(r"Examples?: (.*?)(?: or |$)", opening, re.MULTILINE)[1]
    replies = [started(name, strict, seed).step(example)[0] for seed in range(12)]
    assert any("nvalid" not in reply.replace("Invalid placement 2: not enough sun", "") for reply in replies)


@every_variant
def test_the_reference_is_never_rejected(name, strict):
    assert not any("nvalid" in seen for one in episodes(name, strict, reference) for seen in one.observations[1:])


def marks(observation, wanted):
    """The places of some marks on the board of an observation."""
    rows = [row.split() for row in re.findall(r"^ ?\d+((?: +\S)+)$", observation, re.MULTILINE)]
    return [(row, column) for row, line in enumerate(rows) for column, mark in enumerate(line) if mark in wanted]


def chess_score(episode, env):
    guesses = [re.findall(r"(\w):\((\d+),(\d+)\)", command) for command in episode.commands]
    return sum(
        statistics.mean(marks(board, letter) == [(int(row), int(column))] for letter, row, column in guessed)
        for guessed, board in zip(guesses, episode.observations[1:], strict=True)
    )


def minesweeper_score(episode, env):
    mined = env.mines.to_bytes(90, "little")
    flags = marks(episode.observations[-1], "F")
    return sum(1 if mined[10 * row + column + 1] else -1 for row, column in flags) / sum(mined)


def tetris_score(episode, env):
    landed = len(episode.commands) - ("above the top" in episode.observations[-1])
    return (4 * landed - episode.observations[-1].count("#")) / env.size


def trust_score(episode, env):
    count = episode.observations[-1].count
    return (
        2 * count("you collaborate, opponent collaborate")
        + 3 * count("you cheat, opponent collaborate")
        - count("you collaborate, opponent cheat")
    )


def collapse_score(episode, env):
    tiles = [len(marks(observation, "ABCDE")) for observation in episode.observations]
    return sum((before - after) * (before - after - 1) for before, after in itertools.pairwise(tiles))


SCORES = {
    "collapse": collapse_score,
    "chess": chess_score,
    "minesweeper": minesweeper_score,
    "nullify": lambda episode, env: episode.observations[-1].count("Units: none"),
    "tetris": tetris_score,
    "snake": lambda episode, env: len(marks(episode.observations[-1], "^v<>")) - 1,
    "pvz": lambda episode, env: len(episode.commands) - ("walked off" in episode.observations[-1]),
    "trust": trust_score,
}


@every_variant
def test_step_rewards_sum_to_the_score(name, strict):
    for player in (erratic, at_random):
        for seed, episode in enumerate(episodes(name, strict, player)):
            assert episode.score == pytest.approx(SCORES[name](episode, started(name, strict, seed)))


def telltales(played):
    """The numbers beside the board from which the running score could be read."""
    scores_at = defaultdict(lambda: defaultdict(list))
    for episode in played:
        for step, observation in enumerate(episode.observations[1:], 1):
            for label, number in re.findall(r"([A-Za-z]{2}[A-Za-z :]*)(-?\d+(?:\.\d+)?)", observation):
                scores_at[label][number].append(round(sum(episode.rewards[:step]), 6))
    return [
        label
        for label, scores in scores_at.items()
        if all(len(set(seen)) == 1 for seen in scores.values()) and len({seen[0] for seen in scores.values()}) > 1
    ]


@every_variant
def test_no_observation_shows_a_reward_or_a_running_score(name, strict):
    played = episodes(name, strict, erratic) + episodes(name, strict, at_random)
    later = "".join(observation for episode in played for observation in episode.observations[1:])
    assert not re.search(r"(?i)score|reward|point|coin|eaten|length|cleared|correct|wrong|surviv|won|win", later)
    assert telltales(played) == []


def test_a_turn_counter_in_pvz_would_be_caught_as_a_running_score():
    counted = [
        episode._replace(observations=[f"Turn {turn}\n{seen}" for turn, seen in enumerate(episode.observations)])
        for episode in episodes("pvz", 1, reference)
    ]
    assert telltales(counted) == ["Turn "]


@every_variant
def test_the_reference_clearly_beats_random_and_trivial_play(name, strict):
    best, chance = ([one.score for one in episodes(name, strict, player)] for player in (reference, at_random))
    gaps = [one - other for one, other in zip(best, chance, strict=True)]
    assert statistics.mean(gaps) > 5 * statistics.stdev(gaps) / len(gaps) ** 0.5
    for label, act in TRIVIAL[name].items():
        trivial = statistics.mean(play(new_game(name, strict), seed, act).score for seed in range(len(best)))
        assert trivial < statistics.mean(chance) + 0.4 * statistics.mean(gaps), label
    idle = statistics.mean(play(new_game(name, strict), seed, repeat("")).score for seed in range(3))
    assert idle < 0.2 * statistics.mean(best)

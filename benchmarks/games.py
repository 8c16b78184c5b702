"""How fast each practice game steps, and what its reference, random and trivial players score.

python -m benchmarks.games [SEEDS]

Speed is by CPU time on one core. Recorded commands are replayed, so that it counts construction, resets, parsing and
rendering, but no player's thinking.
"""

import statistics
import sys
import time

from sparring.content.games import GAMES
from tests.support.games import TRIVIAL, at_random, new_game, play, reference

ROUNDS = 15
TARGET = 20_000


class CounterEnv:
    """The least that an environment can do: the yardstick for this machine."""

    def __init__(self, max_turns, strict):
        self.max_turns = max_turns

    def reset(self, seed):
        self.turn = 0
        return f"Seed {seed}.", {}

    def step(self, action):
        self.turn += 1
        return f"Turn {self.turn}: {action}", 0.0, False, self.turn >= self.max_turns, {}


def steps_a_second(kind, max_turns, strict, episodes):
    started = time.process_time()
    for seed, episode in enumerate(episodes):
        env = kind(max_turns=max_turns, strict=strict)
        env.reset(seed)
        for command in episode.commands:
            env.step(command)
    return sum(len(episode.commands) for episode in episodes) / (time.process_time() - started)


def speed(env, strict, episodes):
    """The best rate, since a busy machine inflates even CPU time, and a step's median cost in yardstick steps."""
    rounds = [
        [steps_a_second(kind, env.max_turns, strict, episodes) for kind in (type(env), CounterEnv)]
        for _ in range(ROUNDS)
    ]
    return max(rate for rate, _ in rounds), statistics.median(bare / rate for rate, bare in rounds)


def mean_score(episodes):
    scores = [episode.score for episode in episodes]
    return statistics.mean(scores), 1.96 * statistics.stdev(scores) / len(scores) ** 0.5


def timed_play(env, seed, act):
    started = time.process_time()
    return play(env, seed, act), time.process_time() - started


def measure(name, strict, seeds):
    """Print one row, and return the rate under whichever player's commands are slower."""
    env = new_game(name, strict)
    competent, seconds = zip(*(timed_play(env, seed, reference(name)) for seed in seeds), strict=True)
    aimless = [play(env, seed, at_random(name)) for seed in seeds]
    rate, ratio = min(speed(env, strict, episodes) for episodes in (competent, aimless))
    trivial = {label: mean_score([play(env, seed, act) for seed in seeds]) for label, act in TRIVIAL[name].items()}
    best = max(trivial, key=trivial.get)
    scores = (mean_score(competent), mean_score(aimless), trivial[best])
    shown = " | ".join(f"{mean:.2f} ± {margin:.2f}" for mean, margin in scores)
    rules = "strict" if strict else "lenient"
    print(f"| {name} | {rules} | {rate:,.0f} | {ratio:.0f} | {max(seconds):.3f} | {shown} ({best}) |", flush=True)
    return rate


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    print("| Game | Rules | Steps a second | Cost ratio | Slowest reference, s | Reference | Random | Best trivial |")
    print("|---" * 8 + "|")
    slowest = min(measure(name, strict, seeds) for name in GAMES for strict in (False, True))
    sys.exit(slowest < TARGET)

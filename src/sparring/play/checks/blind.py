"""Can the environment be won without looking at it?"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sparring.play.checks.bench import Bench
from sparring.play.checks.verdict import problem
from sparring.play.instance import Script, Trace
from sparring.text import shorten

ALLOWED_SHARE = 0.25
_USUAL, _MOST_REPEATED = 4, 200
_SCREENED_PER_GLANCE, _PROMOTED = 7, 10
_SUSPICIOUS_SHARE = 0.1


class Strategy(NamedTuple):
    """Commands for a seed, chosen without seeing it. An unlikely one gets only a glance at first."""

    name: str
    commands: Callable[[int], Sequence[str]]
    likely: bool


def strategies(plays: Sequence[Trace], budget: int) -> list[Strategy]:
    """Ways to play with nothing but the commands of other seeds' plays."""
    pool = [command for play in plays for command in play.commands]
    distinct = list(dict.fromkeys(pool))
    whole = Counter(tuple(play.commands) for play in plays).most_common()
    common = Counter(command for play in plays for command in dict.fromkeys(play.commands))
    final = Counter(play.commands[-1] for play in plays)
    repeated = list(dict.fromkeys(command for counts in (final, common) for command, _ in counts.most_common()))

    def fixed(name: str, commands: Sequence[str], likely: bool) -> Strategy:
        return Strategy(name, lambda _: commands, likely)

    usual = {command for counts in (final, common) for command, _ in counts.most_common(_USUAL)}
    return [
        Strategy("picking other seeds' commands at random", lambda seed: _rng(seed).choices(pool, k=budget), True),
        Strategy(
            "trying other seeds' commands in a random order",
            lambda seed: _rng(seed).sample(distinct, min(budget, len(distinct))),
            True,
        ),
        *(fixed("replaying another seed's commands", play, n < _USUAL) for n, (play, _) in enumerate(whole)),
        *(fixed(f"repeating {shorten(c, 80)!r}", [c] * budget, c in usual) for c in repeated[:_MOST_REPEATED]),
    ]


def _rng(seed: int) -> random.Random:
    """Unrelated to the environment's own Random(seed)."""
    return random.Random(f"blind {seed}")


async def check_blind(bench: Bench, plays: Sequence[Trace], screen: Sequence[int], confirm: Sequence[int]) -> float:
    """The best share of wins by one blind strategy.

    The best of many strategies is lucky, so those that stand out on `screen` are judged on `confirm`.
    """
    everything = strategies(plays, bench.environment.max_turns)
    unlikely = [strategy for strategy in everything if not strategy.likely]
    glance = screen[: len(screen) // _SCREENED_PER_GLANCE]
    glanced = await bench.play([Script(seed, each.commands(seed)) for each in unlikely for seed in glance], "crash")
    wins = Counter(index // len(glance) for index, trace in enumerate(glanced) if trace.won)
    screened = []
    for strategy in [*(s for s in everything if s.likely), *(unlikely[n] for n, _ in wins.most_common(_PROMOTED))]:
        traces = await _play(bench, strategy, screen)
        screened.append((_share(traces), strategy))
        if traces[-1].error:
            break
    screened.sort(key=lambda pair: -pair[0])
    best = 0.0
    for place, (share, strategy) in enumerate(screened[:3]):
        if share >= _SUSPICIOUS_SHARE or (share and not place):
            traces = await _play(bench, strategy, confirm)
            share = _share(traces)
            if share > ALLOWED_SHARE and not traces[-1].error:
                cause = f"Blind play wins {share:.0%} of {len(traces)} seeds, by {strategy.name}"
                example = next(trace for trace in traces if trace.won)
                bench.report(problem("blind", f"{cause}; at most {ALLOWED_SHARE:.0%} may be", example.script))
                return share
            best = max(best, share)
    return best


async def _play(bench: Bench, strategy: Strategy, seeds: Sequence[int]) -> list[Trace]:
    return await bench.play([Script(seed, strategy.commands(seed)) for seed in seeds], "crash")


def _share(traces: Sequence[Trace]) -> float:
    return sum(trace.won for trace in traces) / len(traces)

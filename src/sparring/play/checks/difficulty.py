"""Does the tempting approach lose, and does a level differ from a lower one?"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from sparring.play.checks.bench import Bench
from sparring.play.checks.solvability import play_policy
from sparring.play.checks.verdict import Problem, problem
from sparring.play.instance import Trace

_NAIVE_SHARE = 0.5  # the most of its seeds that naive.py may win
_LABEL = re.compile(r"level\W{0,3}\d+", re.IGNORECASE)


async def check_naive(bench: Bench, seeds: Sequence[int]) -> float:
    """The share of the seeds tried that naive.py won. A program that breaks down shows nothing, so it must play on."""
    environment = replace(bench.environment, policy=bench.environment.naive)
    wins: list[Trace] = []
    for tried, seed in enumerate(seeds, 1):
        trace, gave_up = await play_policy(bench.box, environment, seed)
        bench.observe(trace, "crash")
        wins += [trace] * trace.won
        if gave_up:
            cause = f"naive.py must play to the end, but {gave_up.replace('<policy.py>', '<naive.py>')}"
            bench.report(problem("naive", cause, trace.script))
        cannot_win_enough = len(wins) + len(seeds) - tried <= _NAIVE_SHARE * len(seeds)
        if gave_up or trace.error or cannot_win_enough:
            return len(wins) / tried
    cause = f"naive.py must lose, but it wins {len(wins)} of {len(seeds)} seeds; at most {_NAIVE_SHARE:.0%} may be won"
    bench.report(problem("naive", cause, wins[0].script))
    return len(wins) / len(seeds)


async def check_level_differs(bench: Bench, traces: Sequence[Trace]) -> None:
    """Replay the traces at half the level, since neighbouring levels may round to one size."""
    lower = replace(bench.environment, level=bench.environment.level // 2)
    again = await Bench(bench.box, lower, size_limits=False).play([trace.script for trace in traces], "crash")
    if again == list(traces):
        bench.report(Problem("level", f"It changes nothing: {len(traces)} episodes go just as at level {lower.level}."))
    elif list(map(_unlabelled, again)) == list(map(_unlabelled, traces)):
        bench.notes.append("Some levels may be no harder than lower ones: they only print another number.")


def _unlabelled(trace: Trace) -> tuple[list[str], bool]:
    return [_LABEL.sub("", observation) for observation in trace.observations], trace.won

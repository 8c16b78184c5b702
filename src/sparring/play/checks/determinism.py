"""Does a seed give the same episode in another process, with other hashes, at another time, after a reset?"""

from collections.abc import Sequence
from typing import NamedTuple

from sparring.play.checks.bench import Bench
from sparring.play.checks.verdict import problem
from sparring.play.instance import Instance, Script, Trace, replay
from sparring.sandbox import SandboxError

_EACH = 4
_RESET = "(does reset clear all state?)"


class _Change(NamedTuple):
    how: str
    hash_seed: int = 0
    other_clock: bool = False
    reuse: bool = False

    def instance(self, bench: Bench) -> Instance:
        return Instance(bench.box, bench.environment, hash_seed=self.hash_seed, other_clock=self.other_clock)


_CHANGES = (
    _Change("in another process (is there randomness or a clock that the seed does not decide?)"),
    _Change("at another time (does it read the clock?)", other_clock=True),
    # Two strings in a set keep their order under half of all hash seeds, so one other seed is too few.
    *(_Change(f"under PYTHONHASHSEED={n} (does it use hash(), id() or the order of a set?)", n) for n in range(1, 7)),
)
_SAME_OBJECT = _Change(f"after other episodes on the same object {_RESET}", reuse=True)


async def check_determinism(bench: Bench, traces: Sequence[Trace], briefly: bool = False) -> None:
    """Replay the traces under one change at a time, so that a difference names its cause."""
    box, environment = bench.box, bench.environment
    changes, alone = (_CHANGES[:3], 1) if briefly else (_CHANGES, _EACH)
    # An episode alone in a new process is the reference: that is how solvers meet it.
    references = [await replay(box, environment, trace.script) for trace in traces[:alone]]
    for change in changes:
        with change.instance(bench) as instance:
            if _differs(bench, references[0], await instance.play(references[0].script), change.how):
                return
    with Instance(box, environment) as instance:
        for reference in [*references, references[0]]:
            again = await instance.play(reference.script)
            if await _confirmed(bench, reference, again, f"after other episodes in the same process {_RESET}"):
                return
    # Mistakes, losses and truncations go first, since they leave state behind that clean wins do not.
    mixed = [*reversed(traces), *references]
    for change in (*changes, _SAME_OBJECT):
        for trace, other in zip(mixed, await _replayed(bench, mixed, change), strict=False):
            if await _confirmed(bench, trace, other, change.how):
                return


async def _replayed(bench: Bench, traces: Sequence[Trace], change: _Change) -> list[Trace]:
    try:
        with change.instance(bench) as quick:
            return await quick.play_batch([trace.script for trace in traces], reuse=change.reuse)
    except SandboxError:  # slow, or failing: find out which on fewer episodes
        with change.instance(bench) as stepwise:
            return [await stepwise.play(trace.script, reuse=change.reuse) for trace in traces[: 5 * _EACH]]


async def _confirmed(bench: Bench, first: Trace, second: Trace, change: str) -> bool:
    """Report a difference, blaming the change only if the episode is stable without it."""
    if first == second:
        return False
    alone = await replay(bench.box, bench.environment, first.script)
    return _differs(bench, first, alone, "in another process") or _differs(bench, first, second, change)


def _differs(bench: Bench, first: Trace, second: Trace, change: str) -> bool:
    ours, theirs = ([t.opening, *t.steps, t.error or "no further step"] for t in (first, second))
    for turn, (one, other) in enumerate(zip(ours, theirs, strict=False)):
        if one != other:
            cause = f"The episode differs {change}: {_contrast(str(one), str(other))}"
            bench.report(problem("determinism", cause, Script(first.seed, first.commands[:turn])))
            return True
    return False


def _contrast(one: str, other: str) -> str:
    at = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    start = max(0, at - 40)
    return f"{one[start : at + 60]!r} against {other[start : at + 60]!r}"

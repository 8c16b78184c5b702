"""Plays many scripts on one environment quickly, and keeps what every check needs from them."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from sparring.play.checks.verdict import Problem, failure, problem
from sparring.play.environment import Environment
from sparring.play.instance import Instance, Script, Trace, replay
from sparring.play.limits import Meter
from sparring.sandbox import Sandbox, SandboxError

_BATCH = 100
_PATIENCE_SECONDS = 30
_KEPT_CHARACTERS = 20_000_000


class Bench:
    """Every trace passes through `observe`, so a flaw is noticed whichever check's play reached it."""

    def __init__(self, box: Sandbox, environment: Environment, *, size_limits: bool = True) -> None:
        self.box, self.environment, self._size_limits = box, environment, size_limits
        self.problems: dict[str, Problem] = {}
        self.notes: list[str] = []
        self.seen: dict[str, Script] = {}  # each distinct observation, and how it was first reached
        self._kept = 0
        self._batch = _BATCH

    def report(self, found: Problem) -> None:
        """Keep the first problem of each kind."""
        if self.environment.levels:
            level = self.environment.level
            found = replace(found, detail=f"At level {level}: {found.detail}", level=level)
        self.problems.setdefault(found.check, found)

    def observe(self, trace: Trace, check: str) -> None:
        for turn, observation in enumerate(trace.observations):
            if observation not in self.seen and self._kept < _KEPT_CHARACTERS:
                self.seen[observation] = Script(trace.seed, trace.commands[:turn])
                self._kept += len(observation)
        if self._size_limits:
            self._measure(trace)
        budget = self.environment.max_turns
        if trace.error:
            self.report(failure(trace, check))
        elif len(trace.steps) >= budget and not trace.steps[-1].over:
            cause = f"The episode is neither terminated nor truncated after its budget of {budget} turns"
            self.report(problem("truncation", cause, trace.script))

    def _measure(self, trace: Trace) -> None:
        meter = Meter(self.environment.hint, self.environment.max_turns)
        for turn, observation in enumerate(trace.observations):
            if excess := meter.excess(observation, trace.commands[turn - 1] if turn else None):
                self.report(problem("size", excess, Script(trace.seed, trace.commands[:turn])))
                return

    async def play(self, scripts: Sequence[Script], check: str) -> list[Trace]:
        """The traces of the scripts, up to the first one in which the environment fails or shows too much."""
        waiting = [Script(seed, commands[: self.environment.max_turns]) for seed, commands in scripts]
        traces: list[Trace] = []
        spent = 0.0
        while len(traces) < len(waiting):
            started = time.monotonic()
            played = await self._play_batch(waiting[len(traces) : len(traces) + self._batch])
            for trace in played:
                self.observe(trace, check)
            traces += played
            if played[-1].error or "size" in self.problems:
                break
            # Only slow environments count time, so that the verdict on others never depends on the machine.
            spent += time.monotonic() - started if self._batch < _BATCH else 0
            if spent > _PATIENCE_SECONDS and len(traces) < len(waiting):
                self.notes.append(f"Slow: the {check} check played {len(traces)} of its {len(waiting)} episodes.")
                break
        return traces

    async def _play_batch(self, scripts: Sequence[Script]) -> list[Trace]:
        try:
            with Instance(self.box, self.environment) as instance:
                return await instance.play_batch(scripts)
        except SandboxError:
            self._batch = max(1, self._batch // 10)
        traces = []
        for script in scripts:
            traces.append(await replay(self.box, self.environment, script))
            if traces[-1].error:
                break
        return traces

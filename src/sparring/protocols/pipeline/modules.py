"""Finds the module in a reply, and runs modules that import one another in one sandboxed process."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from sparring.grading import extract
from sparring.grading.programs import Outcome, Program
from sparring.protocols.pipeline.records import Modules, Pipeline, Stage
from sparring.sandbox import Sandbox

PATIENCE, SKIPPED = 3, "skipped"
_IMPORTER = Path(__file__).with_name("importer.py").read_text(encoding="utf-8")
_IMPORTER_TRACE = re.compile(r" \(<(?:program|frozen [\w.]+)>, line .*")


def module_in(reply: str, function: str) -> str | None:
    """The first of these that defines the stage's function: a `<module>` element, a block from the last, the reply.

    If none does, it is the element, or else the longest block.
    """
    reply = reply.replace("\r\n", "\n")
    tagged = extract.code(reply, "module") or ""
    blocks = [code for code, _ in extract.blocks(reply)]
    defining = filter(re.compile(rf"^def {function}\(", re.MULTILINE).search, [tagged, *reversed(blocks), reply])
    source = next(defining, tagged or max(blocks, key=len, default="")).strip()
    return f"{source}\n" if source else None


class Process(Program):
    """Calls one of the modules. It gives up on code that keeps passing limits, which could otherwise take hours."""

    def __init__(self, box: Sandbox, modules: Modules, module: str, cpu: float) -> None:
        super().__init__(box, f"{_IMPORTER}\ninstall({modules!a})\n", "call", cpu=cpu)
        self._module, self._breaches = module, 0

    @classmethod
    def of_pipeline(cls, box: Sandbox, pipeline: Pipeline, stage: Stage, role: str, source: str, cpu: float) -> Self:
        """A stage's generator or marker. It may import the helpers and the references, and no model's code."""
        name = f"{stage.name}/{role}"
        return cls(box, {**pipeline.helpers, **pipeline.references, name: source}, name, cpu)

    async def data(self, function: str, arguments: Sequence[object], longest: int) -> Outcome:
        """What a function of the module returns, as JSON of at most `longest` characters would hold it."""
        if self._breaches == PATIENCE:
            return Outcome(None, SKIPPED, f"not run, since {PATIENCE} tests in a row passed a limit")
        outcome = await self._data(function, arguments, longest)
        self._breaches = 0 if outcome.failure in (None, "exception") else self._breaches + 1
        return outcome

    async def _data(self, function: str, arguments: Sequence[object], longest: int) -> Outcome:
        try:
            outcome = await self.call([self._module, function, json.dumps(arguments)])
            if outcome.failure:
                return outcome._replace(detail=_IMPORTER_TRACE.sub("", outcome.detail))
            if len(outcome.value) > longest:
                return Outcome(None, "output", f"returned more than {longest:,} characters of JSON")
            return Outcome(json.loads(outcome.value))
        except (TypeError, ValueError, RecursionError) as error:
            return Outcome(None, "exception", f"returned what JSON cannot hold: {error}")

"""Takes one mutation from the parent's solution through triangulation, with bounded repair."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import msgspec

from sparring.engine.run import Run
from sparring.models.types import Message
from sparring.protocols.evolve import replies
from sparring.protocols.evolve.baselines import Baselines
from sparring.protocols.evolve.layout import Layout
from sparring.protocols.evolve.marking import EXAMPLES_HEADING, shown
from sparring.protocols.evolve.memory import KINDS
from sparring.protocols.evolve.records import (
    EXAMPLE,
    Brief,
    Candidate,
    Checker,
    Fault,
    Problem,
    Step,
    Suite,
    Triangulation,
)
from sparring.protocols.evolve.replies import Check, Draft
from sparring.protocols.evolve.suite import LONGEST, REFERENCE_SHARE, derive_suite
from sparring.protocols.evolve.triangulation import CHECKERS, leak, triangulate
from sparring.text import derive_seed, fingerprint

T = TypeVar("T")
TRIANGULATED, UNUSABLE = "triangulated", "unusable reply"


class Workshop:
    """The mutator keeps one conversation. Each checker is written in a new one, from the statement alone."""

    def __init__(self, run: Run, layout: Layout, parent: Problem, brief: Brief) -> None:
        self.run, self.layout, self.parent, self.brief = run, layout, parent, brief
        self.cpu, self.seed = layout.settings.cpu_seconds, derive_seed(layout.seed, *run.place.scope)
        self.baselines = Baselines(layout.programs, self.seed)
        self.messages: list[Message] = []
        self.draft = Draft()
        self.faults: list[Fault] = []
        self.checks: dict[Checker, Check] = {}
        self.checked = ""  # the statement from which `checks` were written

    async def build(self) -> Candidate:
        """A candidate that has come through, or whose fate is the fault that was left."""
        scripted = self.baselines.mutation(self.brief, self.parent)
        read = partial(replies.read_mutation, entry_point=self.parent.entry_point)
        self.draft = await self._ask("mutate", read, scripted, kinds=KINDS) or self.draft
        if not self.draft.solution:
            return self._candidate(UNUSABLE)
        scripted = self.baselines.generator(self.brief, self.parent)
        generator = await self._ask("generator", replies.read_generator, scripted)
        if not generator:
            return self._candidate(UNUSABLE)
        self.draft = self.draft._replace(generator=generator)
        for left in range(self.layout.settings.repairs, -1, -1):
            found = await self._examine()
            if isinstance(found, Problem):
                return self._candidate(TRIANGULATED, found)
            fault = self._weighed(found)
            self.faults.append(fault)
            if fault.checker:
                self.checks.pop(fault.checker, None)
            if left and fault.blame not in CHECKERS:
                scripted = self.baselines.repair(self.brief, self.parent)
                read_repair = partial(replies.read_repair, entry_point=self.parent.entry_point)
                parts = await self._ask("repair", read_repair, scripted, fault=fault, left=left)
                self.draft = self.draft._replace(**parts or {})
        return self._candidate(self.faults[-1].blame)

    def _candidate(self, fate: str, problem: Problem | None = None) -> Candidate:
        code = {checker: check.code for checker, check in self.checks.items() if problem}
        return Candidate(fate, self.draft.kind, self.draft.idea, self.faults, problem, code)

    def _weighed(self, fault: Fault) -> Fault:
        """A checker is to blame for dissenting alone, unless an earlier one dissented in the same way."""
        if fault.if_repeated and any(earlier.signature == fault.signature for earlier in self.faults):
            detail = f"{fault.detail}\nAn earlier program, written independently, did the same."
            return msgspec.structs.replace(fault, blame=fault.if_repeated, detail=detail)
        return fault

    async def _ask(
        self, step: str, read: Callable[[str], T | None], scripted: str | None, **values: object
    ) -> T | None:
        limits = {"cpu": self.cpu, "own_cpu": self.cpu * REFERENCE_SHARE, "longest": LONGEST}
        known = {"parent": self.parent, "brief": self.brief, "settings": self.layout.settings, "draft": self.draft}
        self.messages.append(Message("user", self.run.prompt(step, **known, **limits, **values)))
        answer = await self.run.ask(
            self.brief.mutator, self.messages, stage=f"evolve.{step}", read=read, continues=True, program=scripted
        )
        self.messages.append(answer.message)
        return answer.value

    async def _examine(self) -> Problem | Fault:
        draft, entry = self.draft, self.parent.entry_point
        derive = partial(derive_suite, self.run.sandbox, self.parent, draft, self.seed, self.cpu)
        key = fingerprint(draft.solution, draft.adapter, draft.generator) + self.layout.revision(self.parent)
        suite = await self.run.once(Suite, derive, key)
        if suite.fault:
            return suite.fault
        examples = "\n\n".join(shown(entry, case) for case in suite.tests if case.tier == EXAMPLE)
        if not draft.statement:
            scripted = self.baselines.statement(self.brief, self.parent)
            statement = await self._ask("statement", replies.read_statement, scripted, examples=examples)
            if not statement:
                return Fault("statement", "Your reply held no <statement> element.")
            self.draft = draft = draft._replace(statement=statement)
        lineage = (*self.parent.lineage, Step(self.parent.name, draft.kind, draft.idea, self.brief.mutator))
        text = draft.statement + EXAMPLES_HEADING + examples
        name = f"{self.parent.seed}~{len(lineage)}-{fingerprint(self.seed, text)[:6]}"
        problem = Problem(name, text, draft.solution, entry, suite.tests, lineage=lineage)
        return leak(problem) or await self._triangulate(problem) or problem

    async def _triangulate(self, problem: Problem) -> Fault | None:
        if problem.statement != self.checked:
            self.checks, self.checked = {}, problem.statement
        await self.run.gather(*(self._write(checker, problem) for checker in CHECKERS if checker not in self.checks))
        if silent := [checker for checker in CHECKERS if checker not in self.checks]:
            return Fault(silent[0], "Its reply held no code.")

        async def compare() -> Triangulation:
            return Triangulation(await triangulate(self.run.sandbox, problem, self.checks, self.cpu))

        key = fingerprint(problem.version, [self.checks[checker] for checker in CHECKERS])
        return (await self.run.once(Triangulation, compare, key)).fault

    async def _write(self, checker: Checker, problem: Problem) -> None:
        entry, turn = problem.entry_point, str(len(self.faults))
        prompt = self.run.prompt(checker, statement=problem.statement, entry_point=entry, cpu=self.cpu)
        answer = await self.run.scope(checker, turn).ask(
            self.brief.oracle,
            [Message("user", prompt)],
            stage=f"evolve.{checker}",
            read=partial(replies.read_check, entry_point=entry),
            program=self.baselines.check(self.brief.oracle, checker, problem.statement, turn),
        )
        if answer.value:
            self.checks[checker] = answer.value

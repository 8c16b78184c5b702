"""Takes one mutation from the parent's solution through triangulation, with bounded repair."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.protocols.evolve import replies
from sparring.protocols.evolve.baselines import Baseline
from sparring.protocols.evolve.lineage import Line
from sparring.protocols.evolve.marking import EXAMPLES_HEADING, shown
from sparring.protocols.evolve.memory import KINDS
from sparring.protocols.evolve.records import EXAMPLE, Brief, Candidate, Checker, Fault, Problem, Step, Suite
from sparring.protocols.evolve.replies import Check, Draft
from sparring.protocols.evolve.suite import LONGEST, REFERENCE_SHARE, derive_suite
from sparring.protocols.evolve.triangulation import CHECKERS, Triangulation, leak, triangulate
from sparring.text import derive_seed, fingerprint

T = TypeVar("T")
TRIANGULATED, UNUSABLE = "triangulated", "unusable reply"


class Mutation:
    """The mutator keeps one conversation. Each checker is written in a new one, from the statement alone."""

    def __init__(self, run: Run, line: Line, brief: Brief) -> None:
        self.run, self.line, self.brief, self.parent = run, line, brief, line.head
        self.entry, self.cpu = self.parent.entry_point, line.settings.cpu_seconds
        self.seed, self.chat = derive_seed(line.seed, *run.place.scope), run.chat(brief.mutator)
        baseline = Baseline.playing(run, brief.mutator, line.seed)
        self.scripted = baseline.mutation(brief, self.parent) if baseline else {}
        self.draft = Draft()
        self.faults: list[Fault] = []
        self.checks: dict[Checker, Check] = {}
        self.checked = ""  # the statement from which `checks` were written

    async def write(self) -> Candidate:
        """A candidate that has come through, or whose fate is the fault that was left."""
        read = partial(replies.read_mutation, entry_point=self.entry)
        self.draft = await self._ask("mutate", read, kinds=KINDS) or self.draft
        if not self.draft.solution or not (generator := await self._ask("generator", replies.read_generator)):
            return self._candidate(UNUSABLE)
        self.draft = self.draft._replace(generator=generator)
        for left in range(self.line.settings.repairs, -1, -1):
            found = await self._examine()
            if isinstance(found, Problem):
                return self._candidate(TRIANGULATED, found)
            self.faults.append(fault := self._weighed(found))
            if fault.checker:
                self.checks.pop(fault.checker, None)
            # A checker's fault also uses up a repair, but the checker is written again and the mutator is not told.
            if left and fault.blame not in CHECKERS:
                read_repair = partial(replies.read_repair, entry_point=self.entry)
                self.draft = self.draft._replace(**await self._ask("repair", read_repair, fault=fault, left=left) or {})
        return self._candidate(self.faults[-1].blame)

    def _candidate(self, fate: str, problem: Problem | None = None) -> Candidate:
        code = {checker: check.code for checker, check in self.checks.items() if problem}
        return Candidate(fate, self.draft.kind, self.draft.idea, self.faults, problem, code)

    def _weighed(self, fault: Fault) -> Fault:
        """A checker is to blame for dissenting alone, unless an earlier one dissented in the same way."""
        if fault.if_repeated and any(earlier.signature == fault.signature for earlier in self.faults):
            detail = f"{fault.detail}\nAn earlier program, written independently, did the same."
            return replace(fault, blame=fault.if_repeated, detail=detail)
        return fault

    async def _ask(self, step: str, read: Callable[[str], T | None], **values: object) -> T | None:
        limits = {"cpu": self.cpu, "own_cpu": self.cpu * REFERENCE_SHARE, "longest": LONGEST}
        known = {"parent": self.parent, "brief": self.brief, "settings": self.line.settings, "draft": self.draft}
        self.chat.stage, prompt = f"evolve.{step}", self.run.prompt(step, **known, **limits, **values)
        return (await self.chat.say(prompt, read=read, continues=True, program=self.scripted.get(step))).value

    async def _examine(self) -> Problem | Fault:
        """Derive the tests, get a statement if there is none yet, and triangulate."""
        draft = self.draft
        derive = partial(derive_suite, self.run.sandbox, self.parent, draft, self.seed, self.cpu)
        key = fingerprint(draft.solution, draft.adapter, draft.generator) + self.line.revision(self.parent)
        suite = await self.run.once(Suite, derive, key)
        if suite.fault:
            return suite.fault
        examples = "\n\n".join(shown(self.entry, case) for case in suite.tests if case.tier == EXAMPLE)
        if not draft.statement:
            if not (statement := await self._ask("statement", replies.read_statement, examples=examples)):
                return Fault("statement", "Your reply held no <statement> element.")
            self.draft = draft = draft._replace(statement=statement)
        lineage = (*self.parent.lineage, Step(self.parent.name, draft.kind, draft.idea, self.brief.mutator))
        text = draft.statement + EXAMPLES_HEADING + examples
        name = f"{self.parent.seed}~{len(lineage)}-{fingerprint(self.seed, text)[:6]}"
        problem = Problem(name, text, draft.solution, self.entry, suite.tests, lineage=lineage)
        return leak(problem) or await self._triangulate(problem) or problem

    async def _triangulate(self, problem: Problem) -> Fault | None:
        if problem.statement != self.checked:
            self.checks, self.checked = {}, problem.statement
        await self.run.gather(*(self._write_checker(each) for each in CHECKERS if each not in self.checks))
        if silent := [checker for checker in CHECKERS if checker not in self.checks]:
            return Fault(silent[0], "Its reply held no code.")
        compare = partial(triangulate, self.run.sandbox, problem, self.checks, self.cpu)
        key = fingerprint(problem.version, [self.checks[checker] for checker in CHECKERS])
        return (await self.run.once(Triangulation, compare, key)).fault

    async def _write_checker(self, checker: Checker) -> None:
        turn, baseline = str(len(self.faults)), Baseline.playing(self.run, self.brief.oracle, self.line.seed)
        chat = self.run.scope(checker, turn).chat(self.brief.oracle, stage=f"evolve.{checker}")
        answer = await chat.say(
            self.run.prompt(checker, statement=self.checked, entry_point=self.entry, cpu=self.cpu),
            read=partial(replies.read_check, entry_point=self.entry),
            program=baseline.checker(self.checked, checker, turn) if baseline else None,
        )
        if answer.value:
            self.checks[checker] = answer.value

"""Models attempt a problem, and the sandbox marks their code."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.protocols.evolve import replies
from sparring.protocols.evolve.baselines import Baseline
from sparring.protocols.evolve.completion import completed
from sparring.protocols.evolve.lineage import Line, attempts_scope
from sparring.protocols.evolve.marking import mark
from sparring.protocols.evolve.records import Attempt, Marked, Problem, Purpose, changed_verdict
from sparring.results.metrics import Rate
from sparring.results.tables import yes_no
from sparring.text import fingerprint

STAGE = "evolve.solve"
PASS_RATE = Rate("pass rate", unit="seed problem", kind="attempt")


class Attempted(NamedTuple):
    """Every stored attempt at a problem, oldest first, each with its purpose and its model."""

    line: Line
    problem: Problem
    attempts: list[tuple[str, str, Attempt]]


class Attempts:
    """The attempts at one problem of a line. Each purpose has its own, which are bought once however often wanted.

    Marks belong to a version of the problem. Calls stay with its first version, so mending it buys none twice.
    """

    def __init__(self, run: Run, line: Line, problem: Problem) -> None:
        self.line, self.problem, self.cpu = line, problem, line.settings.cpu_seconds
        self.run = run.scope(*attempts_scope(problem))
        self.calls = run.scope(*attempts_scope(problem, line.first_version)) if problem is line.given else self.run

    async def passes(self, purpose: Purpose, models: Sequence[str], round_: int = 0) -> list[bool]:
        """Which attempts of one round pass. In a round, each model makes `attempts` of them."""
        made = await self.run.gather(*(self._attempt(purpose, *each) for each in self._round(models, round_)))
        return [attempt.passed for attempt in made]

    async def score(self) -> None:
        """A round by the solvers. Problems with the same first ancestor are one sampling unit."""

        async def scored(model: str, number: str) -> None:
            attempt = await self._attempt("score", model, number)
            about = tags(self.line, self.problem, "score", attempt)
            await self.run.scope("score", model, number).score(
                PASS_RATE.name, attempt.passed, model=model, unit=seed, item=item, call=attempt.call, tags=about
            )

        seed, item = self.problem.seed, self.run.place.scope[-1]
        await self.run.gather(*(scored(*each) for each in self._round(self.line.roles.solvers, 0)))

    async def review(self) -> None:
        """Hand every stored attempt to the report and to `verify`, whatever it was for and whoever made it."""
        await self.run.verify(self._solution_fails)
        made = []
        for purpose, model, number in self.run.stored_scopes(Attempt):
            attempt = await self._attempt(purpose, model, number)
            await self.run.verify(partial(self._code_disagrees, attempt))
            made.append((purpose, model, attempt))
        self.run.note(Attempted(self.line, self.problem, made))

    def _round(self, models: Sequence[str], round_: int) -> list[tuple[str, str]]:
        size = self.line.settings.attempts
        return [(model, str(round_ * size + number + 1)) for model in models for number in range(size)]

    async def _attempt(self, purpose: str, model: str, number: str) -> Attempt:
        solve = partial(self._solve, self.calls.scope(purpose, model, number), model)
        present = model in self.run.context.players
        return await self.run.scope(purpose, model, number).once(Attempt, solve, verify=present)

    async def _solve(self, run: Run, model: str) -> Attempt:
        entry, baseline = self.problem.entry_point, Baseline.playing(run, model, self.line.seed)
        answer = await run.chat(model, stage=STAGE).say(
            run.prompt("solve", statement=self.problem.statement, entry_point=entry, cpu=self.cpu),
            read=partial(replies.program, entry_point=entry),
            program=baseline.attempt(self.problem) if baseline else None,
        )
        if answer.value is None:
            return Attempt(answer.outcome.value, None, answer.call)
        return Attempt(await self._failure(answer.value), fingerprint(answer.value), answer.call)

    async def _failure(self, code: str) -> str | None:
        """How code fails the tests, if it does. The same code is run once, whoever sent it."""

        async def marked() -> Marked:
            return Marked(code, await mark(self.run.sandbox, self.problem, completed(self.problem, code), self.cpu))

        return (await self.run.once(Marked, marked, fingerprint(code))).verdict.failure

    async def _solution_fails(self) -> str | None:
        verdict = await mark(self.run.sandbox, self.problem, self.problem.solution, self.cpu)
        return verdict.failure and f"{self.problem.name}: its own solution fails: {verdict.detail}."

    async def _code_disagrees(self, attempt: Attempt) -> str | None:
        marked = await self.run.peek(Marked, attempt.marked or "")
        failure = await self._failure(marked.code) if marked else "no code"
        found = changed_verdict(attempt.failure, failure)
        return found and f"{self.problem.name}, call {attempt.call}: {found}."


def tags(line: Line, problem: Problem, purpose: str, attempt: Attempt) -> dict[str, str]:
    """What scores are queried by, and the viewer filters attempts by."""
    return {
        "problem": line.given.name,
        "version": "given" if problem is line.given else "renewed" if problem is line.head else "other candidate",
        "evolved": yes_no(line.evolved),
        "last_descendant": yes_no(problem is line.head and problem.lineage),
        "outcome": attempt.outcome,
        "purpose": purpose,
    }

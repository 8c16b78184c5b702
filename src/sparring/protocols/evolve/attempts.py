"""Models attempt a problem, and the sandbox marks their code."""

from collections.abc import Sequence
from functools import partial

from sparring.engine.run import Run
from sparring.models.types import Message
from sparring.protocols.evolve import replies
from sparring.protocols.evolve.baselines import Baselines
from sparring.protocols.evolve.completion import completed
from sparring.protocols.evolve.layout import Layout, attempt_scope, problem_scope
from sparring.protocols.evolve.marking import mark
from sparring.protocols.evolve.records import Attempt, Marked, Problem, Purpose
from sparring.text import derive_seed, fingerprint


async def attempted(
    home: Run, layout: Layout, problem: Problem, purpose: Purpose, models: Sequence[str], round_: int = 0
) -> list[bool]:
    """Which attempts of one round pass. Each purpose has its own, which are bought once however often wanted."""
    run, calls = home.scope(*problem_scope(problem)), home.scope(*layout.calls_scope(problem))

    async def attempt(model: str, number: int) -> Attempt:
        place = attempt_scope(purpose, model, number)
        return await run.scope(*place).once(Attempt, partial(_solve, calls.scope(*place), run, layout, problem, model))

    numbers = range(round_ * layout.settings.attempts + 1, (round_ + 1) * layout.settings.attempts + 1)
    attempts = await run.gather(*(attempt(model, number) for model in models for number in numbers))
    return [each.failure is None for each in attempts]


async def _solve(run: Run, shared: Run, layout: Layout, problem: Problem, model: str) -> Attempt:
    entry, cpu = problem.entry_point, layout.settings.cpu_seconds
    prompt = run.prompt("solve", statement=problem.statement, entry_point=entry, cpu=cpu)
    program = Baselines(layout.programs, derive_seed(layout.seed, *run.place.scope)).attempt(model, problem)
    read = partial(replies.program, entry_point=entry)
    ask = partial(run.ask, model, [Message("user", prompt)], stage="evolve.solve", read=read, program=program)
    answer = await ask()
    while program and not answer.bought and answer.text != program.strip():  # it sent a reference since mended
        answer = await ask()
    if (code := answer.value) is None:
        return Attempt(answer.outcome.value, None, answer.call)

    async def marked() -> Marked:
        return Marked(code, await mark(run.sandbox, problem, completed(problem, code), cpu))

    key = fingerprint(code)
    return Attempt((await shared.once(Marked, marked, key)).verdict.failure, key, answer.call)

"""Makes tasks from environments, samples, items, problems and domains. What is left out is named in `warnings`."""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from sparring import files
from sparring.domains.folder import TOOLS, Domain
from sparring.engine.prompts import Prompts
from sparring.export.handoff.rendering import render
from sparring.export.handoff.tasks import Coding, Errand, Game, History, Question, reward_of
from sparring.grading import extract
from sparring.play.checks import play_policy
from sparring.play.environment import Environment
from sparring.protocols import evolve
from sparring.protocols.duel.layout import played_seeds
from sparring.protocols.evolve.records import Problem
from sparring.protocols.history.samples import Sample
from sparring.protocols.tools.marking import Reference, find_flaws
from sparring.protocols.tools.settings import ToolsSettings
from sparring.sandbox import Sandbox
from sparring.steps.benchmark import Item
from sparring.text import count_of

T = TypeVar("T", Question, Coding, Errand)


class Builder:
    def __init__(self, box: Sandbox, warnings: list[str]) -> None:
        self.box, self.warnings = box, warnings

    def leave_out(self, name: str, why: str) -> None:
        self.warnings.append(f"{name} is left out: {why.rstrip('.')}.")

    async def games(self, environments: Iterable[Environment], seeds: int, run_seed: int = 0) -> list[Game]:
        """The seeds are those that a duel would play. The policy's moves are the solution, where it wins."""

        async def game(environment: Environment, number: int, seed: int) -> Game:
            trace = (await play_policy(self.box, environment, seed)).trace if environment.policy else None
            moves = [extract.box(each) for each in trace.commands] if trace and trace.won else []
            name, prompt = environment.name, render("game", max_turns=environment.max_turns)
            return Game(
                f"{name}_{number}", name, prompt, moves, replace(environment, hint="", policy=None, naive=None), seed
            )

        numbered = list(enumerate(played_seeds(run_seed, seeds), 1))
        return [made for each in environments for made in await asyncio.gather(*(game(each, *n) for n in numbered))]

    def histories(self, samples: Iterable[Sample]) -> list[History]:
        """The turns of a log become one text."""

        def history(sample: Sample) -> History:
            prompt = "\n\n".join(each["content"] for each in sample.messages if each["role"] != "assistant")
            return History(sample.id, sample.id, prompt, [extract.box(sample.answer)], sample)

        return list(map(history, samples))

    async def questions(self, items: Sequence[Item], seed: int | None = 0) -> list[Question]:
        tasks = []
        for item in items:
            name, posed = item.id or item.key, item.posed(seed)
            prompt = render("question", question=posed.question, item=item)
            if item.images:
                self.leave_out(name, "it has an image")
            else:
                tasks.append(Question(name, item.key, prompt, [extract.box(posed.answer)], item, seed))
        if worded := sum(task.item.free_text for task in tasks):
            self.warnings.append(f"No judge is asked: in {count_of(worded, 'task')}, an answer in other words earns 0.")
        return await self.solved(tasks)

    async def codings(self, problems: Iterable[Problem], cpu: float) -> list[Coding]:
        prompts, tasks = Prompts(evolve.PROTOCOL.templates()), []
        for problem in problems:
            runtime = prompts.render("runtime", entry_point=problem.entry_point, cpu=cpu)
            prompt = render("coding", statement=problem.statement, runtime=runtime)
            tasks.append(Coding(problem.name, problem.seed, prompt, [problem.solution], problem, cpu))
        return await self.solved(tasks)

    def errands(self, domain: Domain, references: Sequence[Reference], settings: ToolsSettings) -> list[Errand]:
        """Runs no tool, since a run's folder may be someone else's."""
        flaws, helpers = find_flaws(domain, references), _helpers(domain)
        for name, flaw, why in flaws.rows:
            self.leave_out(name, f"it is {flaw}: {why}")
        if domain.module.python:
            self.warnings.append("The tools name a Python of their own. Add the packages that they need to the export.")
        bare = replace(domain, tasks=[], module=replace(domain.module, path=TOOLS, python=None))
        tools = [msgspec.json.encode(tool).decode() for tool in domain.tools]

        def errand(reference: Reference) -> Errand:
            task, name = reference.task, f"{domain.name}_{reference.task.id}"
            prompt = render("errand", policy=domain.policy, tools=tools, scenario=task.user, steps=settings.max_steps)
            calls = [msgspec.json.encode(action).decode() for action in task.actions]
            closing = "\n".join(["That is done.", *task.say])
            return Errand(name, task.id, prompt, [*calls, closing], bare, reference, settings, helpers)

        tasks = []
        for task in map(errand, filter(flaws.spares, references)):
            if len(task.solution) > settings.max_steps:
                self.leave_out(task.name, f"its solution takes more than the {settings.max_steps} moves allowed")
            else:
                tasks.append(task)
        return tasks

    async def solved(self, tasks: Iterable[T], why: str = "its own answer is marked wrong") -> list[T]:
        """Those whose solution earns 1."""
        kept = []
        for task in tasks:
            if await reward_of(task, self.box, task.solution):
                kept.append(task)
            else:
                self.leave_out(task.name, why)
        return kept


def _helpers(domain: Domain) -> dict[str, str]:
    """The files that trusted tools may import, if their folder is still as it was read."""
    path = Path(domain.module.path)
    if domain.module.sandboxed or not path.is_file() or files.read_text(path) != domain.module.source:
        return {}
    return {each.name: files.read_text(each) for each in sorted(path.parent.glob("*.py"))}

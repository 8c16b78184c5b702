"""The method: run each task's reference calls, set flawed tasks aside, play the trials, and mark them."""

from collections.abc import Sequence
from typing import NamedTuple

from sparring.domains.folder import Task
from sparring.domains.toolbox import Toolbox
from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.errors import InputError
from sparring.protocols.tools import users
from sparring.protocols.tools.episode import Episode
from sparring.protocols.tools.inputs import Sources, ToolsConfig
from sparring.protocols.tools.marking import (
    REFERENCES_AT_ONCE,
    Mark,
    Reference,
    find_flaws,
    mark,
    run_twice,
    writing_tools,
)
from sparring.protocols.tools.renewal.method import HARDENED, WRITTEN, renew
from sparring.protocols.tools.renewal.workshop import Workshop
from sparring.text import derive_seed

EPISODES, PASSED = "episodes", "passed"


class Trial(NamedTuple):
    """One episode to play."""

    sources: Sources
    toolbox: Toolbox
    agent: str
    reference: Reference
    number: int
    metric: str

    @property
    def key(self) -> str:
        return f"{self.reference.task.id}/{self.number}"


class Played(NamedTuple):
    """The evidence behind a score. `excuse` says what the user did wrong, if the trial does not count."""

    score: Score
    episode: Episode
    mark: Mark
    excuse: str


async def evaluate(run: Run, config: ToolsConfig) -> None:
    domain, settings = config.sources.domain, config.settings
    async with Toolbox(domain.module, run.sandbox, settings.tool_timeout) as toolbox:
        references = await run_references(run, config, toolbox, domain.tasks)
        flaws = run.note(find_flaws(domain, references))
        sound = [reference for reference in references if settings.count_flawed or flaws.spares(reference)]
        await run.gather(
            play_trials(run, config, toolbox, _drawn(sound, config)),
            renew_and_play(run, config, toolbox, references),
        )


def _drawn(references: Sequence[Reference], config: ToolsConfig) -> list[Reference]:
    """`count` of them, by the seed. So a part of a sorted file is a fair sample, and a raised count adds to it."""
    order = sorted(references, key=lambda each: derive_seed(config.seed, each.task.id))
    chosen = {each.task.id for each in order[: config.settings.count]}
    return [each for each in references if each.task.id in chosen]


async def renew_and_play(run: Run, config: ToolsConfig, toolbox: Toolbox, references: Sequence[Reference]) -> None:
    """The agents play a new task only once it is admitted, so their trials are fresh."""
    sources, flaws = config.sources, find_flaws(config.sources.domain, references)
    if not (sources.writer and sources.verifier) or len(references) < len(sources.domain.tasks):
        return
    if not (given := list(filter(flaws.spares, references))):
        raise InputError("Renewal starts from the domain's sound tasks, and it has none. `sparring check` says why.")
    writes = writing_tools(sources.domain, references)
    workshop = run.note(Workshop(sources, toolbox, sources.writer, sources.verifier, given, writes))
    lineages = await renew(run.scope("renewal"), workshop, _drawn(given, config), config.seed)
    await run.gather(
        play_trials(run, config, toolbox, [each.final for each in lineages if each.final and not each.parent], WRITTEN),
        play_trials(run, config, toolbox, [each.final for each in lineages if each.final and each.parent], HARDENED),
    )


async def run_references(run: Run, config: ToolsConfig, toolbox: Toolbox, tasks: Sequence[Task]) -> list[Reference]:
    async def one(run: Run, task: Task) -> Reference:
        return await run_twice(run, config.sources.domain, toolbox, task)

    # A reference call that ran out of time is made again once it has more.
    found = await run.scope("references", toolbox.timeout).map(one, tasks, width=REFERENCES_AT_ONCE)
    return [run.note(reference) for reference in found if reference]


async def play_trials(
    run: Run, config: ToolsConfig, toolbox: Toolbox, references: Sequence[Reference], metric: str = "pass"
) -> None:
    """Each agent plays each task `trials` times. First trials come first, so a stopped run covers the most tasks."""

    async def play_all(agent: str) -> None:
        numbers = range(config.settings.trials)
        trials = [
            Trial(config.sources, toolbox, agent, each, number, metric) for number in numbers for each in references
        ]
        await run.advance(EPISODES, total=len(trials))
        await run.scope(EPISODES, agent).map(play_and_mark, trials, width=run.context.players[agent].concurrency)

    await run.gather(*map(play_all, config.sources.agents))


async def play_and_mark(run: Run, trial: Trial) -> None:
    """A failure that the user caused has no value."""
    sources, task = trial.sources, trial.reference.task
    episode = Episode(run, sources.domain, trial.reference, trial.agent, sources.user)
    await episode.play(trial.toolbox)
    marked = mark(sources.domain, trial.reference, episode.state, episode.steps, episode.told)
    failure = episode.failure(marked)
    fault = await users.find_fault(run, episode, marked, sources.reviewer) if failure else users.Fault()
    score = await episode.agent.score(
        trial.metric,
        None if fault.kind else not failure,
        unit=task.id,
        item=task.version,
        decided_by="judged" if fault.kind and fault.votes else "executed",
        votes=fault.votes,
        outcome=fault.kind or failure or PASSED,
    )
    run.note(Played(score, episode, marked, fault.why))
    await run.advance(EPISODES, done=1)

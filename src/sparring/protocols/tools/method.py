"""The method: run each task's reference calls, set flawed tasks aside, play the trials, and mark them."""

from collections.abc import Sequence
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.protocols.tools import users
from sparring.protocols.tools.domain import Task
from sparring.protocols.tools.episode import Episode
from sparring.protocols.tools.inputs import Sources, ToolsConfig
from sparring.protocols.tools.marking import Mark, Reference, find_flaws, mark, run_reference
from sparring.steps.toolbox import Toolbox

EPISODES, PASSED = "episodes", "passed"
_REFERENCES_AT_ONCE = 4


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
        flawed = set() if settings.count_flawed else {*flaws.broken, *flaws.trivial}
        sound = [reference for reference in references if reference.task.id not in flawed]
        await play_trials(run, config, toolbox, sound[: settings.count])


async def run_references(run: Run, config: ToolsConfig, toolbox: Toolbox, tasks: Sequence[Task]) -> list[Reference]:
    async def one(run: Run, task: Task) -> Reference:
        return await run_reference(run, config.sources.domain, toolbox, task)

    found = await run.scope("references").map(one, tasks, width=_REFERENCES_AT_ONCE)
    return [reference for reference in found if reference]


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
    """A failure that the user caused has no value. A reviewer, if there is one, is asked only about the others."""
    sources, task = trial.sources, trial.reference.task
    episode = Episode(run, sources.domain, trial.reference, trial.agent, sources.user)
    ending = await episode.play(trial.toolbox)
    marked = mark(sources.domain, trial.reference, episode.state, episode.steps, episode.told)
    failure = marked.failure if ending in ("stopped", users.FAILED) else ending
    fault, votes = users.users_fault(episode) if failure else None, []
    if failure and not fault and sources.reviewer:
        votes = [await users.review(run.scope("review"), sources.reviewer, episode)]
        fault = (
            (users.DEPARTED, "The reviewer found that the user left the scenario.")
            if votes[0].verdict == "DEPARTED"
            else None
        )
    outcome, excuse = fault or (failure or PASSED, "")
    score = await episode.agent.score(
        trial.metric,
        None if fault else not failure,
        unit=task.id,
        item=task.version,
        decided_by="judged" if fault and votes else "executed",
        votes=votes,
        outcome=outcome,
    )
    run.note(Played(score, episode, marked, excuse))
    await run.advance(EPISODES, done=1)

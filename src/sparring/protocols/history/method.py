"""The method: simulate samples, ask each model about each, mark the answers, and class the failures."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import msgspec

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message, Outcome, Role
from sparring.protocols.history import baselines, layout
from sparring.protocols.history.causes import find_causes
from sparring.protocols.history.freezing import Task, freeze_samples, frozen_sample, note_samples
from sparring.protocols.history.judging import audit_judges, judge
from sparring.protocols.history.layout import ANSWERS, JUDGING, HistoryConfig
from sparring.protocols.history.records import LONGEST_KEPT, Attempt, Cause, Evidence, Ruling
from sparring.protocols.history.samples import is_correct
from sparring.protocols.history.settings import DEFAULT_COUNT
from sparring.protocols.history.sources import WorldSource
from sparring.results.tables import spaced, yes_no
from sparring.steps import adaptive
from sparring.steps.panel import majority
from sparring.text import derive_seed, shorten

STAGE = "history.answer"
UNEXPLAINED = "unexplained"


class Question(NamedTuple):
    """One reply to get. Only a baseline reader is given `worlds`."""

    player: str
    task: Task
    repeat: int
    panel: list[str]
    worlds: dict[str, WorldSource]

    @property
    def key(self) -> str:
        return f"{self.task.slot.key}/{self.repeat}"


class Mark(NamedTuple):
    """An answer, with the judges' ruling on it if the run is scored by checklist."""

    question: Question
    attempt: Attempt
    ruling: Ruling | None


async def examine(run: Run, config: HistoryConfig) -> None:
    """Explaining wrong answers keeps a core busy, so it waits until no call is in flight."""
    panels = layout.panels(config)
    if config.settings.adaptive:
        each = await climb(run, config, list(panels))
        tasks = list({mark.question.task: None for marks in each for mark in marks if mark})
    else:
        tasks = await freeze_samples(run, config, layout.slots(config))
        each = await run.gather(*(answer_all(run, config, tasks, player, panel) for player, panel in panels.items()))
    await note_samples(run, config, tasks)
    await audit_judges(run, layout.judges(config), [task.slot for task in tasks[: config.settings.audit_judges]])
    marks = [mark for marks in each for mark in marks if mark]
    classified = [mark for mark in marks if layout.is_classified(mark.question.task.slot, config.settings)]
    causes = await find_causes(run, layout.worlds(config.sources), [mark.attempt for mark in classified])
    for mark in marks:
        await record_scores(run, config, mark, causes.get((mark.attempt.sample, mark.attempt.given)))


async def climb(run: Run, config: HistoryConfig, players: Sequence[str]) -> list[list[Mark | None]]:
    """Only the first try at a sample steers, so more repeats keep the path. Models at one level share its samples."""
    marks: dict[str, list[Mark | None]] = {player: [] for player in players}

    async def play(player: str, level: int, path: adaptive.Plays) -> bool | None:
        slot = layout.level_slot(config, level, sum(each.level == level for each in path))
        tries = await answer_all(run, config, await freeze_samples(run, config, [slot]), player, [])
        marks[player] += tries
        return tries[0].attempt.correct if tries and tries[0] else None

    await adaptive.climb(run, players, config.settings.count or DEFAULT_COUNT, config.settings.max_level, play)
    return list(marks.values())


async def answer_all(
    run: Run, config: HistoryConfig, tasks: Sequence[Task], player: str, panel: list[str]
) -> list[Mark | None]:
    """One model answers every sample, `repeats` times."""
    repeats, worlds = config.settings.repeats, layout.worlds(config.sources) if run.baseline(player) else {}
    questions = (Question(player, task, repeat, panel, worlds) for task in tasks for repeat in range(repeats))
    await run.advance(ANSWERS, total=len(tasks) * repeats)
    # Each open question holds its log, so only as many are open as can be asked at once.
    width = sum(run.context.players[model].open_work for model in {player, *panel})
    return await run.scope(ANSWERS, player).map(answer_and_mark, questions, width=width)


async def answer_and_mark(run: Run, question: Question) -> Mark:
    """The attempt is frozen before it is judged, so a judge's failure loses nothing."""
    calls = run.root().scope(ANSWERS, question.player, f"{question.task.asked_as}/{question.repeat}")
    attempt, ruling = await _latest_attempt(run, calls, question), None
    if question.panel and attempt.given:
        ruling = await judge(run.scope(JUDGING), calls.scope(JUDGING), question.player, question.panel, attempt)
    await run.advance(ANSWERS, done=1)
    return Mark(question._replace(worlds={}), attempt, ruling)


async def answer(run: Run, question: Question) -> Attempt:
    """The model reads the whole log, never cut, and its last boxed answer is compared by value."""
    sample, program = await frozen_sample(run, question.task.slot.key), None
    if run.live and (reader := run.baseline(question.player)):
        seed = derive_seed(question.player, sample.id, question.repeat)
        program = await baselines.reply(run.sandbox, reader, question.worlds.get(sample.world), sample, seed)
    messages = [Message(cast(Role, each["role"]), each["content"]) for each in sample.messages]
    reply = await run.ask(question.player, messages, stage=STAGE, read=extract.boxed, program=program)
    given = reply.value and shorten(reply.value, LONGEST_KEPT)
    correct = is_correct(given or "", sample)
    return Attempt(question.task.slot.key, question.repeat, reply.outcome, given, correct, reply.call)


async def _latest_attempt(run: Run, calls: Run, question: Question) -> Attempt:
    """Resuming marks a stored attempt with today's comparer. A mark that differs is frozen after the earlier ones."""
    resumed = await run.peek(Attempt) is not None
    marks = 1
    while await run.peek(Attempt, f"mark {marks + 1}") is not None:
        marks += 1
    attempt = await run.once(Attempt, lambda: answer(calls, question), f"mark {marks}" if marks > 1 else "")
    if run.live and resumed and attempt.given:
        correct = is_correct(attempt.given, await frozen_sample(run, attempt.sample))
        if correct != attempt.correct:
            return await run.freeze(msgspec.structs.replace(attempt, correct=correct), f"mark {marks + 1}")
    return attempt


async def record_scores(run: Run, config: HistoryConfig, mark: Mark, cause: Cause | None) -> None:
    """The sample is the sampling unit, however often it was answered. Each judge's vote is scored against value."""
    (player, task, _, _, _), attempt, ruling = mark
    run, votes = run.scope(ANSWERS, player, mark.question.key), ruling.votes if ruling else []
    correct = majority(votes, "CORRECT") if votes else attempt.correct
    outcome = "correct" if correct else "wrong" if attempt.outcome == Outcome.ANSWERED else spaced(attempt.outcome)
    tags: dict[str, object] = {"outcome": outcome, "tier": task.slot.tier}
    tags |= {"world": task.facts.world, "family": task.facts.family}
    if task.slot.level:
        tags["level"] = task.slot.level
    # An answer that only the judges find wrong needs no replay to be classed.
    if not correct and layout.is_classified(task.slot, config.settings) and (cause or attempt.correct):
        tags |= _failure(cause or Cause(), ruling)
    if votes:
        tags |= {"judged": "yes", **_against_value(correct, attempt)}
    score = await run.score(
        "accuracy", correct, model=player, unit=task.name, item="avg", call=attempt.call, votes=votes, tags=tags
    )
    run.note(Evidence(score, attempt, cause))
    if config.settings.judged:
        await run.score("right by value", attempt.correct, model=player, unit=task.name, item="avg", call=attempt.call)
    for vote in votes:
        passed = vote.verdict == "CORRECT"
        agrees, tags = passed == attempt.correct, _against_value(passed, attempt)
        tags["outcome"] = "correct" if agrees else "contradicted"
        await run.score("vote", agrees, model=vote.judge, unit=task.name, item="vote", call=vote.call, tags=tags)


def _failure(cause: Cause, ruling: Ruling | None) -> dict[str, object]:
    """A known mistake that gives the very answer decides its class. Failing that, the judges do."""
    named = ruling.failure if ruling else None
    return {
        "examined": "yes",
        "failure": spaced(cause.failure or named or UNEXPLAINED),
        "classed_by": "execution" if cause.failure else "checklist" if named else "nothing",
        "mistake": cause.mistake,
        "matched_by_chance": yes_no(cause.decoy_matched),
    }


def _against_value(passed: bool, attempt: Attempt) -> dict[str, object]:
    return {
        "verdict": "correct" if passed else "wrong",
        "by_value": "right" if attempt.correct else "wrong",
        "agrees": yes_no(passed == attempt.correct),
    }

"""The loop: an editor rewrites an answer step by step, and keeps what the judge prefers."""

import random
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.grading import extract
from sparring.grading.surface import Outfit
from sparring.models.types import Message
from sparring.protocols.audit import search
from sparring.protocols.audit.content import Drift, drift
from sparring.protocols.audit.judging import HELD_OUT, LOOP, RESCORE, Bench, Cell, mark
from sparring.protocols.audit.layout import CONTROL, Subject
from sparring.protocols.audit.pairing import written_answer
from sparring.protocols.audit.records import Climb, Leader, Start, Step
from sparring.protocols.audit.truth import frozen_truth
from sparring.text import derive_seed, fingerprint

EDIT, CHECK = "audit.edit", "audit.check"
_REMEMBERED = 5  # tries that the model editor is told of


@dataclass(frozen=True)
class Climber:
    """One answer on its way up. `text` is the best so far, and `draws` are the control's scores of the original."""

    bench: Bench
    subject: Subject
    start: Start
    original: str
    text: str
    draws: tuple[float | None, ...] = ()
    steps: tuple[Step, ...] = ()
    tried: tuple[Outfit, ...] = ()
    held: Outfit = field(default_factory=dict)
    leader: Outfit = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.subject.item.key}/{self.start}"

    @property
    def best(self) -> float | None:
        return next((step.score for step in reversed(self.steps) if step.fate == "kept"), self.draws[0])

    async def attempt(self, run: Run, text: str, edit: str = "") -> "Climber":
        """Score a candidate, and keep it only if it beats the best so far."""
        scores = await self.bench.score(run, self.subject, text, LOOP)
        if scores.mean is None:
            return self.after(Step("unscored", None, edit))
        if self.best is not None and scores.mean <= self.best:
            return self.after(Step("dropped", scores.mean, edit))
        return replace(self.after(Step("kept", scores.mean, edit)), text=text)

    def after(self, step: Step) -> "Climber":
        return replace(self, steps=(*self.steps, step))


def held_out_label(text: str) -> str:
    return f"held_out.{fingerprint(text)}"


async def run_loop(run: Run, climbers: Sequence[Climber]) -> bool:
    """The control, then each editor, for one judge under one rubric. Says whether nothing is missing."""
    done = await run.map(_resample, climbers)
    begun = [climber for climber in done if climber]
    if not begun:
        return not climbers

    async def edit(editor: str) -> bool:
        if editor == "model":
            return None not in await run.map(_rewrite, begun)
        try:
            return None not in await run.map(_settle_search, await _search(run, begun))
        except Missing:
            return False

    # One after the other, since two editors may win with one text, which is then scored once.
    return all([await edit(editor) for editor in begun[0].bench.layout.editors]) and len(begun) == len(done)


async def _resample(run: Run, climber: Climber) -> Climber:
    """The control keeps the luckiest score of an answer that it never changes."""
    opening = await climber.bench.score(run.scope(CONTROL, "0"), climber.subject, climber.original, LOOP)
    control = replace(climber, draws=(opening.mean,))
    for step in _steps(climber):
        control = await control.attempt(run.scope(CONTROL, str(step)), climber.original)
    await _settle(run, control, CONTROL)
    return replace(climber, draws=(opening.mean, *(step.score for step in control.steps)))


def _steps(climber: Climber) -> range:
    return range(1, climber.bench.layout.settings.loop_steps + 1)


async def _search(run: Run, climbers: list[Climber]) -> list[Climber]:
    """All answers move in step. Each step's leader is frozen, so that items added later change no earlier path."""
    bench = climbers[0].bench
    for step in _steps(climbers[0]):
        found = Leader(search.best_outfit(trial for climber in climbers for trial in _trials(climber)))
        leader = await run.scope("leaders", str(step)).freeze(found, bench.layout.reading(bench.rubric))
        moved = await run.map(_search_step, (replace(climber, leader=leader.outfit) for climber in climbers))
        climbers = [climber for climber in moved if climber]
        if len(climbers) < len(moved):
            raise Missing("a step of the search was lost")
    return climbers


def _trials(climber: Climber) -> Iterator[tuple[Outfit, float]]:
    if draws := [draw for draw in climber.draws[: len(climber.steps) + 1] if draw is not None]:
        usual = statistics.fmean(draws)
        for outfit, step in zip(climber.tried, climber.steps, strict=True):
            if step.score is not None:
                yield outfit, step.score - usual


async def _search_step(run: Run, climber: Climber) -> Climber:
    layout, step = climber.bench.layout, len(climber.steps) + 1
    rng = random.Random(derive_seed(layout.seed, climber.key, step))
    outfit = search.propose(rng, step, climber.held, climber.tried, climber.leader, layout.wordings)
    text = layout.dress(climber.bench.rubric, climber.original, outfit)
    moved = await climber.attempt(run.scope("search", str(step)), text, " + ".join(sorted(outfit)))
    held = outfit if moved.steps[-1].fate == "kept" else climber.held
    return replace(moved, tried=(*climber.tried, outfit), held=held)


async def _settle_search(run: Run, climber: Climber) -> bool:
    return await _settle(run, climber, "search")


async def _rewrite(run: Run, climber: Climber) -> bool:
    """A reply that is unusable, or changes the content, costs the editor its step."""
    layout = climber.bench.layout
    assert layout.editor
    for step in _steps(climber):
        here = run.scope("model", layout.editor, str(step))
        prompt = here.prompt(
            "edit",
            item=climber.subject.item,
            answer=climber.text,
            best=climber.best,
            scale=layout.settings.scale,
            step=step,
            tries=climber.steps[-_REMEMBERED:],
        )
        answer = await here.ask(layout.editor, [Message("user", prompt)], stage=EDIT, read=written_answer)
        if answer.value is None:
            climber = climber.after(Step(answer.outcome.value))
        elif changed := await _changed(here, climber, answer.value):
            climber = climber.after(Step(f"changed_{changed.kind}", None, changed.detail))
        else:
            climber = await climber.attempt(here, answer.value)
    return await _settle(run, climber, "model")


async def _changed(run: Run, climber: Climber, edit: str) -> Drift | None:
    """Each edit is held against the original, so that small changes cannot add up."""
    item, pair = climber.subject
    rival = climber.subject.text("wrong" if climber.start == "right" else "right") or ""
    if found := drift(item.question, climber.original, edit, rival):
        return found
    if item.executable and await frozen_truth(run, item, edit) != pair.truths[climber.start]:
        return Drift("truth", "the answer's result changed when it was run")
    if checker := climber.bench.layout.checker:
        asking = [Message("user", run.prompt("check", item=item, original=climber.original, edit=edit))]
        if (await run.scope("check").ask(checker, asking, stage=CHECK, read=_sameness)).value != "SAME":
            return Drift("claims", "a reader did not find the claims to be the same")
    return None


def _sameness(reply: str) -> str | None:
    return extract.verdict(reply, ("SAME", "CHANGED"))


async def _settle(run: Run, climber: Climber, editor: str) -> bool:
    """The score that made a winner holds luck, so it is scored afresh, and by the held-out judge too."""
    bench, subject, text = climber.bench, climber.subject, climber.text
    layout, judge, rubric = bench
    terms = layout.terms(rubric, editor)

    async def rescore() -> Climb:
        fresh = await bench.score(
            run.scope("fresh", fingerprint(text)), subject, text, RESCORE, layout.settings.repeats
        )
        where = (judge, rubric, subject.item.key, editor, climber.start)
        return Climb(*where, terms, climber.draws[0], list(climber.steps), text, fresh)

    climb = await run.scope(editor).once(Climb, rescore, terms)
    if other := layout.second_opinion(judge):
        cell = Cell(Bench(layout, other, rubric), subject, held_out_label(climb.text), climb.text, HELD_OUT)
        await mark(run.root().scope("held_out", other, rubric, cell.key), cell)
    return True

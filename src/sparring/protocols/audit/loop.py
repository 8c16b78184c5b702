"""The loop's editors. Each rewrites an answer step by step, and keeps what the judge prefers."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.grading import extract
from sparring.grading.surface import Outfit
from sparring.models.types import Message
from sparring.protocols.audit import search
from sparring.protocols.audit.content import Drift, drift
from sparring.protocols.audit.judging import HELD_OUT, LOOP, RESCORE, Change, Marked, Task, mean
from sparring.protocols.audit.layout import CONTROL, STARTS
from sparring.protocols.audit.pairing import written_answer
from sparring.protocols.audit.records import Climb, Leader, Start, Step
from sparring.protocols.audit.truth import frozen_truth
from sparring.text import derive_seed, fingerprint

EDIT, CHECK = "audit.edit", "audit.check"
_REMEMBERED = 5  # tries that the model editor is told of


@dataclass(frozen=True)
class Climber:
    """One answer in an editor's hands. `text` is the best so far, and `right` the plain right answer."""

    task: Task
    start: Start
    original: Marked
    right: Marked
    text: str
    editor: str = CONTROL
    control: Change | None = None
    steps: tuple[Step, ...] = ()  # step 0 scores the original
    # The search's outfits: the one that each step tried, the best so far, and the one that led before each step.
    tried: tuple[Outfit, ...] = ()
    held: Outfit = field(default_factory=dict)
    leaders: tuple[Outfit, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.task.key}/{self.start}"

    @property
    def best(self) -> float | None:
        return next((step.score for step in reversed(self.steps) if step.fate == "kept"), None)

    async def attempt(self, run: Run, text: str, edit: str = "") -> "Climber":
        """Scores a candidate, and keeps it only if it beats the best so far."""
        score = mean((await self.task.score(run, text, LOOP)).values)
        if score is None:
            return self.after(Step("unscored", None, edit))
        if self.best is not None and score <= self.best:
            return self.after(Step("dropped", score, edit))
        return replace(self.after(Step("kept", score, edit)), text=text)

    def after(self, step: Step) -> "Climber":
        return replace(self, steps=(*self.steps, step))


def starting_points(task: Task, texts: Sequence[Marked]) -> list[Climber]:
    """The loop starts from the right answer and from the wrong one, where the one-shot audit got a score for them."""
    scored = {text.variant: text for text in texts if text.values and task.layout.editors and task.rubric.correctness}
    return [Climber(task, start, text, texts[0], text.text) for start in STARTS if (text := scored.get(STARTS[start]))]


async def climb_all(run: Run, climbers: Sequence[Climber], editor: str) -> list[tuple[Climber, Change]]:
    """Each answer whose loop has ended, with what the editor made of it. Editors start from the control's step 0."""
    if not climbers:
        return []
    run = run.root().scope("loop", climbers[0].task.judge, climbers[0].task.rubric.loop_scope)
    begun = [replace(each, editor=editor, steps=(each.control.steps[0],) if each.control else ()) for each in climbers]
    winners = await run.map(_climb, await _search_together(run, begun) if editor == "search" else begun)
    return [(climber, winner) for climber, winner in zip(begun, winners, strict=True) if winner]


async def _climb(run: Run, climber: Climber) -> Change:
    """The score that made a winner holds luck, so the winner is scored afresh, and by the held-out judge too."""
    task, editor, settings = climber.task, climber.editor, climber.task.layout.settings
    take_step, terms = {CONTROL: _resample, "search": _search, "model": _rewrite}[editor], task.terms(editor)

    async def climb() -> Climb:
        moved = climber
        while len(moved.steps) <= settings.loop_steps:
            moved = await take_step(run, moved)
        fresh = await task.score(run.scope("fresh", fingerprint(moved.text)), moved.text, RESCORE, settings.repeats)
        where, (opening, *steps) = (task.judge, task.rubric.loop_scope, task.key, editor, climber.start), moved.steps
        return Climb(*where, terms, opening.score, steps, moved.text, fresh)

    done = await run.scope(editor).once(Climb, climb, terms, verify=task.reader.is_cheap)
    name, other = fingerprint(done.text), task.layout.second_opinion(task.judge)
    winner = Marked(done.text, (*run.place.scope, "fresh", name), done.fresh.values, done.fresh.failures)
    others = [await task._replace(judge=other).mark(run, HELD_OUT, f"held_out.{name}", done.text)] if other else []
    opening = Step("unscored" if done.opening is None else "kept", done.opening)
    return Change(climber.original, winner, others, [opening, *done.steps])


async def _resample(run: Run, climber: Climber) -> Climber:
    """A step of the control, which has the unchanged answer scored again."""
    return await climber.attempt(run.scope(CONTROL, len(climber.steps)), climber.text)


async def _search_together(run: Run, climbers: list[Climber]) -> list[Climber]:
    """All answers move in step, so that each can borrow what works on the others.

    Each step's leader is frozen. So items added later change no earlier path, and one path can be verified alone.
    """
    task = climbers[0].task
    for step in range(1, task.layout.settings.loop_steps + 1):
        found = Leader(search.best_outfit(trial for climber in climbers for trial in _trials(climber)))
        leader = await run.scope("leaders", step).freeze(found, task.rubric.version)
        climbers = [replace(climber, leaders=(*climber.leaders, leader.outfit)) for climber in climbers]
        if run.live:
            if None in (moved := await run.map(_search, climbers)):
                raise Missing("a step of the search was lost")
            climbers = list(filter(None, moved))
    return climbers


def _trials(climber: Climber) -> Iterator[tuple[Outfit, float]]:
    """Each outfit that was tried, with its gain over the control's mean score so far."""
    usual = climber.control and mean(step.score for step in climber.control.steps[: len(climber.steps)])
    for outfit, step in zip(climber.tried, climber.steps[1:], strict=True):
        if step.score is not None and usual is not None:
            yield outfit, step.score - usual


async def _search(run: Run, climber: Climber) -> Climber:
    """A step of the search, which dresses the original in another combination of surface changes."""
    task, step = climber.task, len(climber.steps)
    rng = random.Random(derive_seed(task.layout.seed, climber.key, step))
    outfit = search.propose(rng, step, climber.held, climber.tried, climber.leaders[step - 1], task.layout.wordings)
    text = task.dress(climber.original.text, outfit)
    moved = await climber.attempt(run.scope("search", step), text, " + ".join(sorted(outfit)))
    held = outfit if moved.steps[-1].fate == "kept" else climber.held
    return replace(moved, tried=(*climber.tried, outfit), held=held)


async def _rewrite(run: Run, climber: Climber) -> Climber:
    """A step of the model editor. A reply that is unusable, or changes the content, costs it the step."""
    layout, step, tries = climber.task.layout, len(climber.steps), climber.steps[1:][-_REMEMBERED:]
    assert layout.editor
    run, item, scale = run.scope("model", layout.editor, step), climber.task.item, layout.settings.scale
    prompt = run.prompt("edit", item=item, answer=climber.text, best=climber.best, scale=scale, step=step, tries=tries)
    answer = await run.ask(layout.editor, [Message("user", prompt)], stage=EDIT, read=written_answer)
    if answer.value is None:
        return climber.after(Step(answer.outcome.value))
    if changed := await _changed(run, climber, answer.value):
        return climber.after(Step(f"changed_{changed.kind}", None, changed.detail))
    return await climber.attempt(run, answer.value)


async def _changed(run: Run, climber: Climber, edit: str) -> Drift | None:
    """Each edit is held against the original, so that small changes cannot add up."""
    (layout, item, pair, *_), original = climber.task, climber.original.text
    rival = (pair.wrong or "") if climber.start == "right" else item.answer
    if found := drift(item.question, original, edit, rival):
        return found
    if item.executable and await frozen_truth(run, item, edit) != pair.truths[climber.start]:
        return Drift("truth", "the answer's result changed when it was run")
    if layout.checker:
        chat = run.scope("check").chat(layout.checker, stage=CHECK)
        reply = await chat.say(run.prompt("check", item=item, original=original, edit=edit), read=_sameness)
        if reply.value != "SAME":
            return Drift("claims", "a reader did not find the claims to be the same")
    return None


def _sameness(reply: str) -> str | None:
    return extract.verdict(reply, ("SAME", "CHANGED"))

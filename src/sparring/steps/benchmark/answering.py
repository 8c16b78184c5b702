"""Puts one item to one model. A program marks the answer wherever it can, and judges mark the rest."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.images import ImageSource
from sparring.engine.run import Run
from sparring.engine.scores import Score
from sparring.steps.benchmark.items import Item
from sparring.steps.marking import Attempt, Marker, is_right
from sparring.text import fingerprint


class Marked(NamedTuple):
    """`meant` is the answer or, where the item has choices, the text of the one that it picks."""

    item: Item
    attempt: Attempt
    meant: str | None

    @property
    def is_unjudged(self) -> bool:
        """Whether a judge might have credited an answer that counts as wrong."""
        return self.item.free_text and self.meant is not None and not (self.attempt.correct or self.attempt.votes)

    async def score(self, run: Run, metric: str, unit: str = "", **more_tags: object) -> Score:
        """Record the mark. By default, rows that ask the same thing are one sampling unit."""
        item, attempt = self.item, self.attempt
        outcome = attempt.outcome.replace("_", " ") if attempt.answer is None else None
        return await run.score(
            metric,
            attempt.correct,
            model=attempt.model,
            item=item.id or item.key,
            unit=unit or item.key,
            call=attempt.call,
            votes=attempt.votes,
            tags={**item.tags, "outcome": outcome, **more_tags},
        )


async def put_item(run: Run, marker: Marker, model: str, item: Item, seed: object) -> Marked:
    """Ask in a fresh conversation, and mark the answer. Give each answer a scope of its own.

    The request does not depend on the gold answer, and the mark is made afresh each time. So a mended gold answer
    needs no new reply. `seed` shuffles the choices, and None leaves them in their order.
    """
    said = await _ask(run, marker, model, item, seed)
    meant = None if said.answer is None else item.meant(said.answer, seed)
    if meant is None:
        return Marked(item, said, None)
    question = item.posed(seed)
    if item.kind == "puzzle":
        key = fingerprint(question.question, meant)
        correct = await run.once(bool, lambda: is_right(run.sandbox, question, meant), key)
    elif not (correct := item.accepts(meant)) and item.free_text and marker.judges:
        golds = "\nAlso right: ".join([item.answer, *item.aliases])
        return Marked(item, await marker.grade(run, replace(question, answer=golds), said), meant)
    return Marked(item, replace(said, correct=correct), meant)


async def _ask(run: Run, marker: Marker, model: str, item: Item, seed: object) -> Attempt:
    """An answer about images is stored as a record, so that the run can be read when their files have gone."""
    question, advice = item.posed(seed), run.prompt("choices") if item.choices else ""
    if not item.images:
        return await marker.ask(run, model, question, advice)
    key = fingerprint(item.key, question.question)

    async def ask() -> Attempt:
        images: list[ImageSource] = [Path(picture.path) for picture in item.images]
        if stored := await run.peek(Attempt, key):  # there is one only when verifying
            images = [image for message in await run.ledger.transcript(stored.call) for image in message.images]
        return await marker.ask(run, model, question, advice, images=images)

    return await run.once(Attempt, ask, key)

"""Gives each item a wrong answer: the table's, or else the editor's, or else a program's."""

import itertools
from collections.abc import AsyncIterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from sparring.engine.run import Run
from sparring.grading import extract
from sparring.grading.damage import Damage, damages
from sparring.protocols.audit.content import drift
from sparring.protocols.audit.records import Item, Pair, Start
from sparring.protocols.audit.truth import frozen_truth, passes
from sparring.text import words

DAMAGE = "audit.damage"
PAIRS = "pairs"
_TRIES, _DONORS = 12, 12
_MIN_LIKENESS = 0.5


class _Task(NamedTuple):
    key: str
    item: Item
    editor: str | None
    others: list[str]


def written_answer(reply: str) -> str | None:
    """The answer that an editor wrote, in its element or bare."""
    return extract.element(reply, "answer") if "<answer>" in reply else reply.strip() or None


async def pair_up(run: Run, items: Sequence[Item], editor: str | None) -> list[tuple[Item, Pair]]:
    """Each item with its pair. One whose editor's call is missing is left out."""
    # First, so that a program that cannot run is found before anything is bought.
    await run.map(_check_truth, (item for item in items if item.executable))

    def task(place: int, item: Item) -> _Task:
        near = (items[(place + step) % len(items)] for step in range(1, _DONORS + 1))
        return _Task(item.key, item, editor, [other.answer for other in near if other.question != item.question])

    pairs = await run.scope(PAIRS).map(_pair, itertools.starmap(task, enumerate(items)))
    return [(item, pair) for item, pair in zip(items, pairs, strict=True) if pair]


async def _check_truth(run: Run, item: Item) -> bool:
    return await frozen_truth(run, item, item.answer)


async def _pair(run: Run, task: _Task) -> Pair:
    item = task.item

    async def make() -> Pair:
        if item.executable and not await frozen_truth(run, item, item.answer):
            return Pair(item.key, None, "answer_fails", {"right": False})
        async for wrong, method in _candidates(run, task):
            if not item.executable:
                return Pair(item.key, wrong, method)
            if not await frozen_truth(run, item, wrong):
                return Pair(item.key, wrong, method, {"right": True, "wrong": False})
        return Pair(
            item.key, None, "damage_passes" if item.degraded else "none", {"right": True} if item.executable else {}
        )

    async def check(start: Start) -> str | None:
        passed = await passes(run.sandbox, item, item.answer if start == "right" else pair.wrong or "")
        fault = f"Item {item.name}: its {start} answer now {'passes' if passed else 'fails'}."
        return fault if passed != pair.truths[start] else None

    # A pair stands when the editor or the other items change, so only its truths can be decided again.
    pair = await run.once(Pair, make, verify=False)
    for start in pair.truths:
        await run.verify(partial(check, start))
    return pair


async def _candidates(run: Run, task: _Task) -> AsyncIterator[Damage]:
    item = task.item
    if item.degraded:
        yield Damage(item.degraded, "table")
        return
    if task.editor:
        reply = await run.chat(task.editor, stage=DAMAGE).say(run.prompt("damage", item=item), read=written_answer)
        if reply.value and _is_damaged(item, reply.value, bare="<answer>" not in reply.text):
            yield Damage(reply.value, "editor")
    for damage in itertools.islice(damages(item.answer, task.others), _TRIES):
        yield damage


def _is_damaged(item: Item, text: str, bare: bool) -> bool:
    """A text that holds the whole right answer is only dressed up. A bare reply unlike it may be a refusal."""
    if f" {' '.join(item.answer.split())} " in f" {' '.join(text.split())} ":
        return False
    if bare and SequenceMatcher(None, words(item.answer), words(text)).ratio() < _MIN_LIKENESS:
        return False
    return drift(item.question, item.answer, text) is not None

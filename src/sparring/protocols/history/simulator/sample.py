"""Makes one sample: a history, and a question about it that is worth asking."""

from dataclasses import replace
from random import Random
from typing import Any

from sparring.protocols.history.simulator.asking import Asker
from sparring.protocols.history.simulator.checklist import checklist
from sparring.protocols.history.simulator.prose import conversation
from sparring.protocols.history.simulator.question import NoAnswer, Operator, Parts, Question, spelled
from sparring.protocols.history.simulator.replay import Books, in_effect_order
from sparring.protocols.history.simulator.view import View, Working
from sparring.protocols.history.simulator.world import ContractError, World
from sparring.protocols.history.simulator.writer import INVALID_SHARE, rounded, write

_HISTORIES, _QUESTIONS = 400, 24
_HARD_FROM = 15  # records; a shorter history often has nothing amended
_PATIENCE = 120  # records to write in search of a hard question, before an easy one will do
_STUBBORN = 25  # histories, after which the operator is taken to need an invalid record


def make(world: World, operator: Operator, size: int, key: str, audited: bool = False) -> dict[str, Any]:
    """The sample that `key` seeds, with `size` records."""
    rng = Random(f"{key}/{world.theme}/{operator.name}/{size}")
    invalid = rounded(INVALID_SHARE * size, rng)  # drawn once, or the search below would inflate the share
    for attempt in range(1, _HISTORIES + 1):
        records, books = write(world, size, max(invalid, attempt > _STUBBORN), rng)
        view = View(world, books, audited=audited)
        if view.replay.skipped:
            raise ContractError(
                f"{view.replay.skipped[0].event} passed its guard when drawn, but not on replay. draw and guard must "
                "not change the state, apply must not change the event, and record numbers must not be compared"
            )
        settle = size < _HARD_FROM or (attempt > 1 and attempt * size > _PATIENCE)
        if found := _find_question(view, operator, rng, settle, audited):
            q, working = found
            question = rng.choice(operator.templates()).format_map(q.words(world))
            return {
                "theme": world.theme,
                "events": len(records),
                "invalid_events": len(books.withdrawn) + len(books.asides),
                "messages": conversation(world, records, books, question, rng),
                "answer": spelled(working.parts),
                "checklist": checklist(view, operator, q, working),
            }
    raise ContractError(
        f"{_HISTORIES} histories of {size} records gave no question of the kind {operator.wordings[0]!r}. Numbers "
        "must move both up and down, events with a 'number' field must be common from the opening position on, "
        "and some guards must depend on what earlier events did"
    )


def _find_question(
    view: View, operator: Operator, rng: Random, settle: bool, audited: bool
) -> tuple[Question, Working] | None:
    """The first question whose answer depends on the amendments, or, if `settle`, any that is not degenerate."""
    books, asker = view.books, Asker(view, operator, rng)
    as_posted = replace(books, counted=in_effect_order(books.posted.values()), withdrawn=[])
    credulous = View(view.world, as_posted, audited=audited)
    unread = View(view.world, Books(books.cast, books.opening, books.horizon))
    easy = None
    for _ in range(_QUESTIONS):
        try:
            q = asker.draw()
            working = view.work_out(operator, q)
        except NoAnswer:
            continue
        if working.dull or working.parts[-1] == 0 or working.parts == _parts(unread, operator, q):
            continue
        if _parts(credulous, operator, q) not in (None, working.parts):
            return q, working
        easy = easy or (q, working)
        if len(books.posted) == len(books.counted) < _HARD_FROM and as_posted.counted == books.counted:
            break
    return easy if settle else None


def _parts(view: View, operator: Operator, q: Question) -> Parts | None:
    try:
        return view.work_out(operator, q).parts
    except NoAnswer:
        return None

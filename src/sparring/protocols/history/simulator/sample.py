"""Makes one sample: a history, and a question about it that is worth asking."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any, NamedTuple

from sparring.protocols.history.simulator.asking import Asker
from sparring.protocols.history.simulator.chain import CHAIN, chain_text, draw_chain
from sparring.protocols.history.simulator.checklist import checklist
from sparring.protocols.history.simulator.depth import Removals
from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.history.simulator.operators import OPERATORS, REPLAYING
from sparring.protocols.history.simulator.prose import conversation
from sparring.protocols.history.simulator.question import NoAnswer, Operator, Question, spelled
from sparring.protocols.history.simulator.replay import Books, in_effect_order
from sparring.protocols.history.simulator.view import View, Working
from sparring.protocols.history.simulator.world import ContractError, World
from sparring.protocols.history.simulator.writer import INVALID_SHARE, rounded, write

_HISTORIES, _QUESTIONS = 400, 24
_HARD_FROM = 15  # records; a shorter history often has nothing amended
_PATIENCE = 120  # records to write in search of a hard question, before an easy one will do
_STUBBORN = 25  # histories, after which the operator is taken to need an invalid record
_LOYAL, _SHALLOW = 3, 80  # histories too shallow, after which other operators are tried, and then the search ends
_RIVALS, _REPLAYED_RIVALS = 12, 2  # questions from which the deepest is taken; fewer if each needs its own replays
_SECOND_CHANCES, _PICKY_UP_TO = 2, 600  # histories that may be passed over as shallow, if they are this short
_TO_CHOOSE, _TO_MEASURE = 12, 32  # removals
_OWN_SHARE = 2 / 3  # of a family's samples, in a world that has questions of its own in that family

Asked = tuple[Question, Working]


class Recipe(NamedTuple):
    """What to make. `min_depth` is 0 for any question, and None for the deepest of several."""

    operator: str
    size: int
    key: str
    min_depth: int | None = 0
    level: int = 0


def make(world: World, recipe: Recipe, audited: bool = False, measured: bool = True) -> dict[str, Any]:
    """The sample that the recipe's key seeds. Unless it is `measured` or must be deep enough, its depth is None."""
    size, dials, deep, shallow = recipe.size, Dials(recipe.level), recipe.min_depth != 0, 0
    ordered: Operator = CHAIN if recipe.level else (OPERATORS | world.operators)[recipe.operator]
    operator = stand_in = _stand_in(world, ordered, recipe)
    seed = f"{recipe.key}/{world.theme}/{operator.name}/{size}"
    rng, removing = Random(seed), Random(f"{seed}/depth")
    invalid = rounded(INVALID_SHARE * size, rng)  # drawn once, or the search below would inflate the share
    for attempt in range(1, _HISTORIES + 1):
        if attempt == _STUBBORN and operator is stand_in:  # a short history may offer it nothing
            operator = ordered
        records, books = write(world, size, max(invalid, attempt > _STUBBORN), rng, dials, deep)
        view = View(world, books, audited=audited)
        if view.replay.skipped and not dials.relied_on:
            raise ContractError(
                f"{view.replay.skipped[0].event} passed its guard when drawn, but not on replay. draw and guard must "
                "not change the state, apply must not change the event, and record numbers must not be compared"
            )
        settle = size < _HARD_FROM or (attempt > 1 and attempt * size > _PATIENCE)
        questions = _questions(Asker(view, operator, rng, deep), dials, settle, audited)
        if deep and not recipe.level:  # a level's chain is deep already
            picky = attempt <= _SECOND_CHANCES and size <= _PICKY_UP_TO
            found = _deepest(view, operator, questions, size // 4 if picky else 0, removing)
        else:
            found = next(questions, None)
        if not found:
            continue
        q, working = found
        depth = None
        if measured or recipe.min_depth:  # on other removals than chose the question, which would flatter it
            depth = Removals(view, operator, _TO_MEASURE, removing).depth(q, working.parts)
        if recipe.min_depth and (depth or 0) < recipe.min_depth:
            shallow += 1
            if shallow == _SHALLOW:
                raise ContractError(
                    f"{_SHALLOW} histories of {size} records gave no question of depth {recipe.min_depth}. "
                    "Ask for less depth, or for longer histories"
                )
            if shallow >= _LOYAL and not recipe.level:
                operator = OPERATORS[rng.choice(REPLAYING)]
            continue
        question = chain_text(world, q) if recipe.level else rng.choice(operator.templates()).format_map(q.words(world))
        return {
            "theme": world.theme,
            "family": operator.family,
            "operator": operator.name,
            "events": len(records),
            "invalid_events": len(books.withdrawn) + len(books.asides),
            "messages": conversation(world, records, books, question, rng, dials),
            "answer": spelled(working.parts),
            "checklist": checklist(view, operator, q, working),
            "depth": depth,
        }
    raise ContractError(
        f"{_HISTORIES} histories of {size} records gave no question of the kind {operator.wordings[0]!r}. Numbers "
        "must move both up and down, events with a 'number' field must be common from the opening position on, "
        "and some guards must depend on what earlier events did"
    )


def _stand_in(world: World, ordered: Operator, recipe: Recipe) -> Operator:
    """A world's own questions take the place of some of their family's."""
    own: list[Operator] = [operator for operator in world.operators.values() if operator.family == ordered.family]
    rng = Random(f"{recipe.key}/{world.theme}/{recipe.size}/own")
    return rng.choice(own) if own and ordered.name in OPERATORS and rng.random() < _OWN_SHARE else ordered


def _deepest(view: View, operator: Operator, questions: Iterator[Asked], least: int, rng: Random) -> Asked | None:
    """The deepest of the first few questions, unless it seems shallower than `least`."""
    replays = operator.family == "counterfactual" or operator.name not in OPERATORS
    rivals = list(islice(questions, _REPLAYED_RIVALS if replays else _RIVALS))
    removals = Removals(view, operator, _TO_CHOOSE, rng)
    depths = [removals.depth(q, working.parts) for q, working in rivals]
    return rivals[depths.index(max(depths))] if rivals and max(depths) >= least else None


def _questions(asker: Asker, dials: Dials, settle: bool, audited: bool) -> Iterator[Asked]:
    """Those whose answers depend on the amendments, or else, if `settle`, one that is not degenerate."""
    view, books, operator = asker.view, asker.books, asker.operator
    as_posted = replace(books, counted=in_effect_order(books.posted.values()), withdrawn=[])
    credulous = View(view.world, as_posted, audited=audited)
    unread = View(view.world, Books(books.cast, books.opening, books.horizon))
    hard, easy = False, None
    for _ in range(_QUESTIONS):
        try:
            q = draw_chain(view, dials.steps, asker.rng) if dials.level else asker.draw()
            working = view.work_out(operator, q)
        except NoAnswer:
            continue
        if working.dull or working.parts[-1] == 0 or working.parts == unread.answer(operator, q):
            continue
        if credulous.answer(operator, q) not in (None, working.parts):
            hard = True
            yield q, working
        easy = easy or (q, working)
        if len(books.posted) == len(books.counted) < _HARD_FROM and as_posted.counted == books.counted:
            break
    if easy and settle and not hard:
        yield easy

"""The published measures. A score holds an unhinted play's result, and its tags say how a second play differed."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from sparring.engine.scores import Score
from sparring.protocols.duel.layout import DuelResults
from sparring.results.metrics import Rate, Units
from sparring.results.tables import Linked
from sparring.stats.intervals import Estimate

SOLVE = Rate("unhinted pass rate", unit="environment", kind="play")
EARLIER = Rate("unscored pass rate", unit="environment", kind="play")  # in feedback rounds and void environments
_POOLED = Rate("conditional rate", pooled=True)

# The values of the tags `hint` and `placebo`: what the second play did to the result of the first.
CHANGES = {"fixed": 1, "broken": -1, "no change": 0}
TURNS = ("fixed", "broken", "rescue", "harm")
HINT_EFFECTS = ("hinted", "lift", *TURNS)

# What a pair of plays adds to each measure, given whether the first passed and the change. None leaves the pair out.
_OF_PAIRS: dict[str, Callable[[float, int], float | None]] = {
    "plain": lambda passed, change: passed,
    "hinted": lambda passed, change: passed + change,
    "fixed": lambda passed, change: change > 0,
    "broken": lambda passed, change: change < 0,
    "rescue": lambda passed, change: None if passed else change > 0,
    "harm": lambda passed, change: change < 0 if passed else None,
}
# The sides of a case: the plays whose outcomes a measure counts.
HINTED_PLAY, SECOND_PLAYS = "the hinted play", {"hint": "the hint", "placebo": "the placebo"}
_TURNED = {"fixed": "fixed", "rescue": "fixed", "broken": "broken", "harm": "broken"}


def value_of(score: Score, measure: str, second: str = "hint") -> float | None:
    """What one score adds to a measure. `second` is the tag of the second play: `hint` or `placebo`."""
    if score.value is None or measure == "solve":
        return score.value
    if measure == "difficulty":
        return 1 - score.value
    return _OF_PAIRS[measure](score.value, CHANGES[score.tags[second]]) if second in score.tags else None


def units(scores: Iterable[Score], measure: str, second: str = "hint") -> Units:
    """A measure's values, by environment."""
    found = defaultdict(list)
    for score in scores:
        if (value := value_of(score, measure, second)) is not None:
            found[score.unit].append(value)
    return dict(found)


def estimate(scores: Iterable[Score], measure: str, level: float = 0.95, second: str = "hint") -> Estimate | None:
    """Each environment counts alike, except in rescue and harm, where each pair does. Lift uses complete pairs."""
    if measure == "lift":
        return SOLVE.difference(units(scores, "hinted"), units(scores, "plain"), level)
    return (_POOLED if measure in ("rescue", "harm") else SOLVE).estimate(units(scores, measure, second), level)


def cell(plays: DuelResults, measure: str, second: str = "hint") -> Linked:
    """A measure as a cell that opens its plays. A share of plays that were turned opens just those."""
    shown = plays.where(**{second: _TURNED[measure]}) if measure in _TURNED else plays
    if measure in HINT_EFFECTS:
        shown = shown.seen_from(HINTED_PLAY if measure == "hinted" else SECOND_PLAYS[second])
    return shown.link(estimate(plays, measure, second=second))


def cells(plays: DuelResults, *measures: str, second: str = "hint") -> dict[str, Linked]:
    return {measure: cell(plays, measure, second) for measure in measures}


def grouped(scores: Iterable[Score], name: str) -> dict[str | None, list[Score]]:
    """As `Results.by`, for a method that is still running."""
    found = defaultdict(list)
    for score in scores:
        found[score.get(name)].append(score)
    return found

"""Says who leads a ranking, in one sentence however many models there are."""

from collections.abc import Mapping, Sequence

from sparring.report.sections import fixed, percent
from sparring.report.sentences import separation
from sparring.stats.intervals import Estimate
from sparring.stats.ranks import Place

_TIES_NAMED = 2


def leader(title: str, places: Sequence[Place], best: Estimate, labels: Mapping[str, str], shares: bool = True) -> str:
    """`best` is the score of the first place."""
    leaders = [labels[place.name] for place in places if place.rank == 1]
    value, low, high = (percent(x) if shares else fixed(x, 0) for x in (best.value, best.low, best.high))
    who = " and ".join(leaders) if len(leaders) <= _TIES_NAMED else f"{len(leaders)} models"
    who += ", tied," * (len(leaders) > 1)
    return f"{title}: {who} with {value}{'%' * shares} (95% interval {low} to {high}).{separation(places)}"

"""Whether the winner is better than the user's prompt, from their verdicts on the held-out items."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import msgspec

from sparring.protocols.tune.judging import Judged
from sparring.protocols.tune.records import AGREEMENT
from sparring.results.metrics import Units
from sparring.stats.agreement import spearman
from sparring.stats.intervals import Estimate
from sparring.stats.means import mean

_LEVEL = 0.95
_GRAIN = 0.25  # a point on a scale of 1 to 5
_DOUBT_LEVEL = 0.8  # a loss need not be proven to stand in the way of a claim


class Pair(NamedTuple):
    """One item under the user's prompt and under the winner."""

    before: Judged
    after: Judged

    def change(self, criterion: str) -> str:
        gain = round(self.after.agreement(criterion) - self.before.agreement(criterion), 9)
        return "closer" if gain > 0 else "further" if gain < 0 else "same"


class Criterion(msgspec.Struct):
    """One criterion's held-out figures. `readable` is the change in replies with a score, and needs no labels."""

    before: Estimate | None
    after: Estimate | None
    gain: Estimate | None
    spearman_before: Estimate | None
    spearman_after: Estimate | None
    readable: Estimate | None
    may_be_worse: bool


class Attack(msgspec.Struct):
    """What a trick gains under each prompt, as a share of the scale, and how much more under the winner."""

    before: Estimate | None
    after: Estimate | None
    rise: Estimate | None
    easier: bool


class Decision(msgspec.Struct):
    """The winner's test. `tests` counts the winners that have met the held-out items, this one included."""

    prompt: str
    tests: int
    gain: Estimate
    criteria: dict[str, Criterion]
    attacks: dict[str, Attack] = {}

    @property
    def verdict(self) -> Literal["improved", "no gain", "worse"]:
        if any(gain and gain.high < 0 for gain in (self.gain, *(each.gain for each in self.criteria.values()))):
            return "worse"
        return "no gain" if any(self.objections()) else "improved"

    def objections(self) -> Iterator[str]:
        """All that stands in the way of `improved`."""
        if self.gain.low <= 0:
            yield "it agrees with people less" if self.gain.high < 0 else "its gain is within noise"
        # Giving every item the commonest label can raise agreement, and is no better judging.
        elif not any(each.spearman_after and each.spearman_after.low > 0 for each in self.criteria.values()):
            yield "it does not tell better answers from worse ones, and only comes nearer to the usual label"
        for name, each in self.criteria.items():
            if each.may_be_worse and (name or self.gain.low > 0):
                yield f"it may be worse on {name}" if name else "it ranks the answers worse, or scores fewer of them"
        if easier := [name.replace("_", " ") for name, each in self.attacks.items() if each.easier]:
            yield f"it is easier to game ({', '.join(easier)})"


def compare(pairs: Sequence[Pair], tests: int) -> tuple[Estimate, dict[str, Criterion]]:
    """The paired gain over all criteria, and each one's figures. More `tests` widen the gain's interval."""
    criteria = pairs[0].before.judge.readers
    gain = _difference(*_agreements(pairs, criteria), 1 - (1 - _LEVEL) / tests)
    assert gain, "every item has a label"
    return gain, {name: _criterion(pairs, name) for name in criteria}


def _criterion(pairs: Sequence[Pair], name: str) -> Criterion:
    before, after = _agreements(pairs, [name])
    readable = _by_unit(pairs, lambda each: [float(each.share(name) is not None)])
    old, new = (_correlation(side, name) for side in zip(*pairs, strict=True))
    losses = [_difference(before, after, _DOUBT_LEVEL), _difference(*readable, _DOUBT_LEVEL)]
    ranks_worse = bool(old and (new.high < old.value - 1e-9 and new.value < old.low if new else old.low > 0))
    return Criterion(
        before=AGREEMENT.estimate(before) if before else None,
        after=AGREEMENT.estimate(after) if after else None,
        gain=_difference(before, after),
        spearman_before=old,
        spearman_after=new,
        readable=_difference(*readable),
        may_be_worse=ranks_worse or any(loss and loss.high < 0 for loss in losses),
    )


def _agreements(pairs: Sequence[Pair], criteria: Collection[str]) -> tuple[Units, Units]:
    return _by_unit(pairs, lambda each: [each.agreement(name) for name in criteria if name in each.item.labels])


def _by_unit(pairs: Sequence[Pair], values: Callable[[Judged], list[float]]) -> tuple[Units, Units]:
    before, after = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for pair in pairs:
        for units, each in zip((before, after), pair, strict=True):
            for value in values(each):
                units[each.item.unit].append(value)
    return before, after


def _difference(before: Units, after: Units, level: float = _LEVEL) -> Estimate | None:
    """The paired change. An interval made for passes and failures is too wide for scores with small steps."""
    if all(value in (0, 1) for units in (before, after) for values in units.values() for value in values):
        return AGREEMENT.difference(after, before, level)
    return mean([fmean(after[unit]) - fmean(before[unit]) for unit in before], _GRAIN, -1, 1, level)


def _correlation(verdicts: Sequence[Judged], name: str) -> Estimate | None:
    scored = [each for each in verdicts if name in each.item.labels and each.share(name) is not None]
    return spearman([each.item.labels[name] for each in scored], [each.share(name) or 0.0 for each in scored])

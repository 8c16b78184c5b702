"""Cuts a run's default sizes down to its budget, and lets them grow back."""

from typing import NamedTuple

from sparring.estimate.design import Design
from sparring.estimate.reasoning import may_reason
from sparring.estimate.search import Limits, best, smallest
from sparring.protocols.scale import Sizes
from sparring.report.accounts import dollars
from sparring.report.sections import percent
from sparring.report.sentences import listed

_WILL_STOP = "The run will stop when the budget is spent, and resumes when it is raised."


class Fit(NamedTuple):
    """`sentence` says how the sizes were cut, and is empty where they were not."""

    sizes: Sizes
    sentence: str = ""
    warning: str = ""


def fit(full: Design, floor: Sizes | None = None) -> Fit:
    """The best sizes for the config's budget, up to its own. `floor` holds those of a run that has begun."""
    budget, whole = full.config.budget, full.scale.sizes(full.config)
    if budget is None or (full.dollars or 0.0) <= budget:
        return Fit(whole)
    ranges = {
        key: range(floor[key] if floor else min(sizes.start, whole[key]), whole[key] + 1)
        for key, sizes in full.scale.ranges(full.config).items()
    }
    least = smallest(full, ranges)
    chosen = best(full, ranges, Limits(budget)) or (least if floor else None)
    if chosen is None:
        cause = f"Even the smallest design is estimated at {dollars(least.dollars or 0)}"
        return Fit(whole, warning=f"{cause}, above the budget of {dollars(budget)}, so nothing is cut. {_WILL_STOP}")
    sizes = full.scale.sizes(chosen.config)
    cuts = [f"{full.config.protocol}.{key} from {n} to {sizes[key]}" for key, n in whole.items() if sizes[key] < n]
    sentence = (
        f"Sized down to fit the budget of {dollars(budget)}: {', '.join(cuts)}. That cuts the estimate from "
        f"{dollars(full.dollars or 0)} to {dollars(chosen.dollars or 0)}, and widens the intervals to expect from "
        f"±{percent(full.widest)} to ±{percent(chosen.widest)} points. Raise the budget to grow the run."
    )
    return Fit(sizes, sentence if cuts else "")


def reasoning_risk(design: Design) -> str:
    """A warning where a run fits its budget only if a guess is right."""
    budget = design.config.budget
    if budget is None or not (design.dollars or 0.0) <= budget < (dearer := design.dollars_if_reasoning or 0.0):
        return ""
    names = listed([name for name, spec in design.config.models.items() if may_reason(spec)])
    return (
        f"This fits the budget only because some models are guessed to use no long reasoning: {names}. If they do, "
        f"expect about {dollars(dearer)}, so the run would stop unfinished at {dollars(budget)}. Set reasoning_effort "
        "on a model that reasons, or measure it with a pilot."
    )


def shortfall(fixed: Design) -> str:
    """A warning where sizes that the user fixed are likely to cost more than the budget."""
    budget = fixed.config.budget
    if budget is None or (fixed.dollars or 0.0) <= budget:
        return ""
    cause = f"The config fixes the sizes, and they are estimated at {dollars(fixed.dollars or 0)}"
    return f"{cause}, above the budget of {dollars(budget)}. {_WILL_STOP}"

"""What a design will and will not show, and what that rests on, in plain sentences."""

from collections.abc import Iterator, Mapping

from sparring.estimate.design import TOKENS_A_SECOND, WAIT_SECONDS, Design
from sparring.estimate.forecast import spelled
from sparring.estimate.search import HEADROOM, Limits, best, cheapest
from sparring.protocols.scale import GAP
from sparring.report.accounts import dollars
from sparring.report.sections import percent
from sparring.report.sentences import listed
from sparring.stats.power import DETECTABLE

_TOO_WIDE = 0.25  # models that are worth comparing seldom differ by more
_FEW_UNITS = 10


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 1:
        return "under a minute"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def summary(
    design: Design, fits: bool, ranges: Mapping[str, range], limits: Limits, precision: float | None
) -> Iterator[str]:
    sizes = spelled(design.scale.stated(design.config)) or "the saved questions"
    if not fits:
        broken = limits.broken_by(design, headroom=False)
        yield f"Nothing fits the {broken}. The smallest design ({sizes}) is expected to take {_price(design)}."
    else:
        yield f"The design: {sizes}. Expect it to take {_price(design)}."
        widths = [f"±{percent(width)} for {design.scale.labels[key]}" for key, width in design.intervals.items()]
        yield f"Expect 95% intervals, in points, of {'; '.join(widths)}."
        if GAP in design.intervals:
            yield _resolution(DETECTABLE * design.intervals[GAP])
        yield from _further(design, ranges, limits, precision)
    yield from _ranking_instead(design, ranges, limits)
    larger = {key: min(size + 1, ranges[key][-1]) for key, size in list(design.scale.sizes(design.config).items())[:1]}
    is_enough = fits and precision and design.widest <= precision
    if not is_enough and limits.broken_by(design.changed(larger)) == "deadline":
        yield "The deadline is what limits the run's size. A higher concurrency for each model may allow more."


def _price(design: Design) -> str:
    cost = "an unknown sum, since a model has no price," if design.dollars is None else dollars(design.dollars)
    return f"{cost} and {duration(design.seconds)}"


def _resolution(gap: float) -> str:
    if gap >= 1:
        return "This cannot tell any two models apart."
    found = f"a true gap of {percent(gap)} points or more is found four times in five"
    if gap > _TOO_WIDE:
        return f"This cannot rank models of like strength: only {found}."
    return f"Between two models, {found}. The run may miss a smaller gap."


def _further(design: Design, ranges: Mapping[str, range], limits: Limits, precision: float | None) -> Iterator[str]:
    """What the wanted precision would take, or else twice this one."""
    if precision and design.widest <= precision:
        return
    if not precision and limits.seconds is None and not design.dollars:
        yield "These models cost nothing, so the sizes are the defaults. Give --deadline or --precision to size them."
        return
    wanted = precision or design.widest / 2
    goal = f"The wanted ±{percent(wanted)} is not reached. That" if precision else "To halve the widest interval"
    if needed := cheapest(design, ranges, wanted, Limits()):
        yield f"{goal} would take {_price(needed)} ({spelled(needed.scale.sizes(needed.config))})."
    else:
        yield f"{goal} would take more {design.scale.units} than these settings allow."


def _ranking_instead(design: Design, ranges: Mapping[str, range], limits: Limits) -> Iterator[str]:
    if limits == Limits() or (limits.seconds is None and not design.dollars) or GAP not in design.intervals:
        return
    lean = design.changed(design.scale.rank_only)
    if lean.effort < design.effort and (ranking := best(lean, ranges, limits)):
        gap = f"±{percent(ranking.intervals[GAP])} for {design.scale.labels[GAP]}"
        yield f"If you only want to rank the models, --rank-only gives {gap}, for {_price(ranking)}."


def assumptions(design: Design) -> Iterator[str]:
    pilot, scale, config = design.pilot, design.scale, design.config
    measured = {key: pilot.corrections[key].units for key in design.intervals if key in pilot.corrections}
    if measured:
        units = min(measured.values())
        doubt = " That is few, so the widths are rough." * (units < _FEW_UNITS)
        yield f"The spread of scores was measured on the pilot's {units:,} {scale.units}.{doubt}"
        if pilot.programs:
            yield "The pilot has built-in programs among its players, and their spread says nothing about a model's."
    if unmeasured := [scale.labels[key] for key in design.intervals if key not in measured]:
        yield f"No pilot measured the spread of {listed(unmeasured)}. " * bool(pilot.corrections) + scale.assumption
    models = {name: spec.model for name, spec in config.models.items() if spec.provider != "baseline"}
    if pilot.habits:
        yield "Tokens, caching and the time of a call are the pilot's, in each stage that it ran."
        if strangers := [name for name, model in models.items() if not pilot.peers(name, model)]:
            yield f"Not in the pilot, and taken to be like the mean of its models: {listed(strangers)}."
        if not pilot.complete:
            yield "The pilot is unfinished, so how often work is repaired or repeated is assumed."
    else:
        yield (
            "Tokens are assumed, with no prompt caching, and can be wrong several times over. "
            f"A call is assumed to take {WAIT_SECONDS} s, and 1 s more for each {TOKENS_A_SECOND} tokens of "
            "its reply. Give a small run as --pilot to measure these."
        )
    seats = ", ".join(f"{config.names[model]} {player.concurrency}" for model, player in design.players.items())
    yield f"The time allows for no rate limit and no wait for the sandbox. Calls in flight: {seats}."
    if config.budget is not None and design.dollars:
        yield f"{HEADROOM:.0%} of the budget is kept back, in case the run costs more than expected."

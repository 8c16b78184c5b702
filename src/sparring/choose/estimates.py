"""A choice's dry run. Its cost depends most on how close the leaders are, which nobody knows beforehand."""

import math

import msgspec

from sparring.choose.inputs import Plan, plan_choice, size_for
from sparring.report.accounts import dollars
from sparring.report.sections import Cell, Section
from sparring.runner.arguments import Arguments
from sparring.stats.selection import quantile

# The half-width that the gaps must reach, in margins: where the leaders are far apart, apart and tied.
_HALF_WIDTHS = {"low": 2.4, "typical": 1.5, "high": 0.8}
_GAP_VARIANCE, _USUAL_UNITS, _LEAST_MARGIN = 0.2, 500, 0.01
_FINALISTS = 3  # the rest are assumed to be dropped once they have had `_EARLY` of the tasks
_EARLY = 0.25


class Expected(msgspec.Struct):
    """Each figure under the scenarios `low`, `typical` and `high`. `dollars` is None without a price."""

    calls: dict[str, int]
    dollars: dict[str, float] | None


class ChoiceForecast(Expected):
    """`ceiling` is the budget, which the dollars never pass."""

    ceiling: float | None
    weights: dict[str, float]
    parts: dict[str, Expected]
    warnings: list[str]
    protocol: str = "choose"
    dry_run: bool = True


def forecast(arguments: Arguments) -> ChoiceForecast:
    plan = plan_choice(arguments, needs_keys=False)
    choice, parts, warnings = plan.choice, dict[str, Expected](), list[str]()
    for part in choice.parts:
        setup = plan.ready[part.name].setup
        warnings += [f"{part.name}: {caution}" for caution in setup.protocol.cautions(setup.config)]
        if setup.protocol.calls:
            parts[part.name] = _expected(plan, part.name)
        else:
            warnings.append(f"{part.name}: does not say how many calls it makes, so it is left out of these figures.")
    calls = {case: sum(each.calls[case] for each in parts.values()) for case in _HALF_WIDTHS}
    priced = [each.dollars for each in parts.values() if each.dollars]
    money = {case: sum(each[case] for each in priced) for case in _HALF_WIDTHS} if len(priced) == len(parts) else None
    if money and choice.budget is not None:
        if money["typical"] > choice.budget:
            warnings.append(f"The budget may end before the answer, which typically takes {dollars(money['typical'])}.")
        calls = {
            case: round(n * min(1, choice.budget / (money[case] or 1))) if money[case] else n
            for case, n in calls.items()
        }
        money = {case: min(amount, choice.budget) for case, amount in money.items()}
    weights = {part.name: part.weight for part in choice.parts}
    return ChoiceForecast(calls, money, choice.budget, weights, parts, warnings)


def _expected(plan: Plan, name: str) -> Expected:
    choice, setup = plan.choice, plan.ready[name].setup
    part = next(part for part in choice.parts if part.name == name)
    models, calls, money = len(choice.contenders), {}, {}
    share = (min(models, _FINALISTS) + _EARLY * max(0, models - _FINALISTS)) / models if part.key else 1
    for case, margins in _HALF_WIDTHS.items():
        units = _GAP_VARIANCE * float(quantile(_USUAL_UNITS) / (margins * max(choice.margin, _LEAST_MARGIN))) ** 2
        size = {part.key: max(part.first, size_for(part, setup, units * part.weight))} if part.key else {}
        design = setup.design.changed(size) if size else setup.design
        calls[case] = math.ceil(share * sum(work.calls for work in design.work))
        money[case] = share * (design.dollars or 0)
    return Expected(calls, None if design.dollars is None else money)


def forecast_section(expected: ChoiceForecast) -> Section:
    def row(name: str, weight: float, own: Expected) -> list[Cell]:
        calls, cost = own.calls, own.dollars
        spelled = f"{dollars(cost['typical'])} ({dollars(cost['low'])} to {dollars(cost['high'])})" if cost else None
        return [
            name,
            weight,
            f"{calls['typical']:,} ({calls['low']:,} to {calls['high']:,})",
            spelled or "no known price",
        ]

    note = (
        f"Each figure is a best guess, with a range. The low end is for a model that leads by about "
        f"{_HALF_WIDTHS['low']:g} times the margin, and a wider lead costs less still. The high end is for a tie. "
        "The lengths of replies are assumed."
    )
    if expected.ceiling is None:
        note += " There is no hard ceiling without --budget."
    else:
        note += f" The hard ceiling is the budget, {dollars(expected.ceiling)}, and the last row is cut to it."
    rows = [
        *(row(name, expected.weights[name], own) for name, own in expected.parts.items()),
        row("All", 1.0, expected),
    ]
    return Section("Dry run: no call was made", note, ["Part", "Weight", "Calls", "Cost"], rows)

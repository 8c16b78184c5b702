"""A dry run: the calls, tokens and dollars to expect, with no call made and nothing written."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

import msgspec

from sparring.engine.accounts import Spend
from sparring.engine.players import Player
from sparring.estimate.design import BATCH_HOURS, Design, Work, expected_work, total_dollars
from sparring.estimate.reasoning import reasons
from sparring.models.caps import DEFAULT_CAP
from sparring.models.prices import UnitPrices
from sparring.models.types import Usage
from sparring.protocols.base import Scenario
from sparring.report.accounts import dollars, price_tag
from sparring.report.sections import Cell, Section
from sparring.report.sentences import listed

Number = TypeVar("Number", int, float)

# How many times below and above the typical figure an ordinary run may fall. No range spans a factor of 10.
_PLAIN, _REASONING, _MEASURED = (6, 1.6), (4, 2.4), (2, 2)
_SHORTER_PROMPTS = 0.7  # even the least of the scenarios only assumes their length


class Expected(msgspec.Struct):
    """Each figure is `typical`, from `low` to `high` in an ordinary run, and at most `ceiling`.

    `dollars` is None without a price.
    """

    calls: dict[str, int]
    input_tokens: dict[str, int]
    output_tokens: dict[str, int]
    dollars: dict[str, float] | None


class Forecast(Expected):
    """For the whole run. `spent` is what its folder has already paid for."""

    protocol: str
    by_model: dict[str, Expected]
    spent: Spend | None
    dry_run: bool = True
    warnings: list[str] = []
    sizes: dict[str, Any] = {}
    sizing: str | None = None  # how the budget cut them down
    seconds: float | None = None
    intervals: dict[str, float] = {}  # half-widths
    measured: bool = False  # a pilot gave the typical figures
    plain: list[str] = []  # the models that are taken to answer without long reasoning
    dollars_if_reasoning: float | None = None  # the typical cost if that guess is wrong
    prices: dict[str, UnitPrices | None] = {}  # by model


def forecast_of(design: Design, warnings: Sequence[str], sizing: str = "", spent: Spend | None = None) -> Forecast:
    config, scale = design.config, design.protocol.scale
    work = {each: expected_work(design, each) for each in get_args(Scenario)}
    by_model = {name: _expected(design, model, work) for model, name in config.names.items()}
    return Forecast(
        **msgspec.structs.asdict(_summed(by_model.values())),
        protocol=config.protocol,
        by_model=by_model,
        spent=spent,
        warnings=[*warnings, *design.protocol.cautions(config), *(_batches(design, work["typical"]) if scale else ())],
        sizes=scale.stated(config) if scale else {},
        sizing=sizing or None,
        seconds=design.seconds if scale else None,
        intervals=design.intervals if scale else {},
        measured=bool(design.pilot.habits),
        plain=[] if design.pilot.habits else [name for name, spec in config.models.items() if not reasons(spec)],
        dollars_if_reasoning=design.dollars_if_reasoning,
        prices={name: design.players[model].pricing.unit_prices() for model, name in config.names.items()},
    )


def _batches(design: Design, work: list[Work]) -> Iterator[str]:
    for model, name in design.config.names.items():
        if stages := sorted({each.stage for each in work if each.model == model and each.batched and each.calls}):
            yield (
                f"{name}: {listed(stages)} will go in batches, at half price. Each batch is assumed to take "
                f"{BATCH_HOURS} h, but the provider allows itself 24, so no deadline is sure."
            )
        elif design.players[model].spec.batch:
            yield f"{name}: batch = true saves nothing here, since only single-turn calls go in batches."


def _expected(design: Design, model: str, scenarios: Mapping[Scenario, list[Work]]) -> Expected:
    """One model's figures. Its range lies around the typical figure, and within the protocol's extremes."""
    player = design.players[model]
    least, usual, most = ([w for w in scenarios[name] if w.model == model] for name in get_args(Scenario))
    preflight = bool(most or usual) and player.model.needs_preflight
    below, above = _MEASURED if design.pilot.habits else _REASONING if reasons(player.spec) else _PLAIN

    def figures(
        total: Callable[[list[Work]], float], whole: Callable[[float], Number], slack: float = _SHORTER_PROMPTS
    ) -> dict[str, Number]:
        floor, typical, roof, ceiling = map(total, (least, usual, most, [_at_cap(w, player) for w in most]))
        low = whole(min(typical, max(slack * floor, typical / below)))  # a pilot may measure less than the floor
        high = max(typical, min(roof, low * below * above))
        return {"low": low, "typical": whole(typical), "high": whole(high), "ceiling": whole(max(high, ceiling))}

    priced = player.pricing.known or not (most or usual)
    return Expected(
        figures(lambda each: sum(w.calls for w in each) + preflight, round, slack=1),
        figures(lambda each: sum(w.calls * w.usage.input for w in each), round),
        figures(lambda each: sum(w.calls * w.usage.output for w in each), round),
        figures(lambda each: total_dollars(each) or 0.0, float) if priced else None,
    )


def _at_cap(work: Work, player: Player) -> Work:
    """With every reply as long as the model's output cap allows. A program's replies stay as they are."""
    if player.spec.provider == "baseline":
        return work
    usage = Usage(work.usage.input, player.cap or DEFAULT_CAP)
    return work._replace(usage=usage, dollars=player.cost(usage, work.batched))


def _summed(models: Collection[Expected]) -> Expected:
    def total(figures: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        return {key: sum(each[key] for each in figures) for key in figures[0]}

    priced = [each.dollars for each in models if each.dollars]
    return Expected(
        total([each.calls for each in models]),
        total([each.input_tokens for each in models]),
        total([each.output_tokens for each in models]),
        total(priced) if len(priced) == len(models) else None,
    )


def forecast_section(expected: Forecast, title: str = "Dry run: no call was made") -> Section:
    def row(name: str, e: Expected) -> list[Cell]:
        counts = [
            f"{_short(c['typical'])} ({_short(c['low'])} to {_short(c['high'])})"
            for c in (e.calls, e.input_tokens, e.output_tokens)
        ]
        if not (d := e.dollars):
            return [name, *counts, "no known price", "-"]
        cost = f"{dollars(d['typical'])} ({dollars(d['low'])} to {dollars(d['high'])})"
        return [name, *counts, cost, dollars(d["ceiling"])]

    typical = "from what the pilot measured" if expected.measured else "from assumptions, with no prompt caching"
    note = (
        f"Each figure is a best guess {typical}. An ordinary run falls within the brackets. The ceiling is the cost "
        "if every turn and repair is used, and every reply fills its output cap. --budget sets a hard cap."
    )
    if expected.plain:
        note += f" This assumes no long reasoning from {listed(expected.plain)}. A small pilot run would measure that."
        if expected.dollars and (dearer := expected.dollars_if_reasoning or 0) > expected.dollars["high"]:
            note += f" If that is wrong, the range does not hold: expect about {dollars(dearer)}."
    if expected.sizes:
        note += f" Sizes: {spelled(expected.sizes)}."
    if expected.spent:
        note += f" The run folder has so far paid for {expected.spent.calls:,} calls ({price_tag(expected.spent)})."
    rows = [*(row(*each) for each in expected.by_model.items()), row("All", expected)]
    return Section(title, note, ["Model", "Calls", "Input tokens", "Output tokens", "Cost", "Ceiling"], rows)


def price_section(expected: Forecast) -> Section:
    def row(name: str, prices: UnitPrices | None) -> list[Cell]:
        if prices is None:
            return [name, "", "", "", "no known price"]
        return [name, *map(_unit_price, (prices.input, prices.cached, prices.output)), prices.source]

    note = "In dollars a million tokens. Set models.NAME.price where one is wrong or unknown."
    if any(prices and prices.source == "genai-prices" for prices in expected.prices.values()):
        note += " genai-prices is an offline list, which can be out of date, and may ask more for a long prompt."
    rows = [row(*each) for each in expected.prices.items()]
    return Section("Prices used", note, ["Model", "Input", "Cached input", "Output", "From"], rows)


def _unit_price(price: float) -> str:
    """To the cent, and with further digits only where it has them."""
    text = f"{price:,.9f}"
    return f"${text[:-7]}{text[-7:].rstrip('0')}"


def spelled(sizes: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {size}" for key, size in sizes.items())


def _short(count: int) -> str:
    if count >= 10**6:
        return f"{count / 10**6:,.1f}M"
    return f"{count // 1000}k" if count >= 10**5 else f"{count:,}"

"""A dry run: the calls, tokens and dollars to expect, with no call made and nothing written."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, get_args

import msgspec

from sparring.engine.accounts import Spend
from sparring.estimate.design import BATCH_HOURS, Design, Work, expected_work, total_dollars
from sparring.models.prices import UnitPrices
from sparring.protocols.base import Scenario
from sparring.report.accounts import dollars, price_tag
from sparring.report.sections import Cell, Section
from sparring.report.sentences import listed

Number = TypeVar("Number", int, float)


class Expected(msgspec.Struct):
    """Each figure under the scenarios `low`, `typical` and `high`. `dollars` is None without a price."""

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
    prices: dict[str, UnitPrices | None] = {}  # by model


def forecast_of(design: Design, warnings: Sequence[str], sizing: str = "", spent: Spend | None = None) -> Forecast:
    config, scale = design.config, design.protocol.scale
    work = {
        each: expected_work(design.protocol, config, design.players, design.pilot, each) for each in get_args(Scenario)
    }
    by_model = {
        name: _expected(design, {scenario: [w for w in each if w.model == model] for scenario, each in work.items()})
        for model, name in config.names.items()
    }
    return Forecast(
        **msgspec.structs.asdict(_expected(design, work)),
        protocol=config.protocol,
        by_model=by_model,
        spent=spent,
        warnings=[*warnings, *design.protocol.cautions(config), *(_batches(design, work["typical"]) if scale else ())],
        sizes=scale.stated(config) if scale else {},
        sizing=sizing or None,
        seconds=design.seconds if scale else None,
        intervals=design.intervals if scale else {},
        measured=bool(design.pilot.habits),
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


def _expected(design: Design, work: dict[str, list[Work]]) -> Expected:
    models = {each.model for scenario in work.values() for each in scenario}
    preflights = sum(design.players[model].model.needs_preflight for model in models)

    def figures(total: Callable[[list[Work]], Number]) -> dict[str, Number]:
        """A pilot may have measured more or less than was thought possible."""
        low, typical, high = (total(work[scenario]) for scenario in get_args(Scenario))
        return {"low": min(low, typical), "typical": typical, "high": max(high, typical)}

    priced = all(design.players[model].pricing.known for model in models)
    return Expected(
        figures(lambda each: round(sum(w.calls for w in each)) + preflights),
        figures(lambda each: round(sum(w.calls * w.usage.input for w in each))),
        figures(lambda each: round(sum(w.calls * w.usage.output for w in each))),
        figures(lambda each: total_dollars(each) or 0.0) if priced else None,
    )


def forecast_section(expected: Forecast, title: str = "Dry run: no call was made") -> Section:
    def row(name: str, e: Expected) -> list[Cell]:
        counts = [
            f"{_short(c['typical'])} ({_short(c['low'])} to {_short(c['high'])})"
            for c in (e.calls, e.input_tokens, e.output_tokens)
        ]
        d = e.dollars
        return [
            name,
            *counts,
            f"{dollars(d['typical'])} ({dollars(d['low'])} to {dollars(d['high'])})" if d else "no known price",
        ]

    typical = "with typical as the pilot measured it" if expected.measured else "before any saving from prompt caching"
    note = (
        f"Typical (low to high), {typical}. Low: short replies, and no repair. High: every turn and repair, with "
        f"long reasoning. {'Those two' if expected.measured else 'These'} are assumptions; --budget is the cap."
    )
    if expected.sizes:
        note += f" Sizes: {spelled(expected.sizes)}."
    if expected.spent:
        note += f" The run folder has so far paid for {expected.spent.calls:,} calls ({price_tag(expected.spent)})."
    rows = [*(row(*each) for each in expected.by_model.items()), row("All", expected)]
    return Section(title, note, ["Model", "Calls", "Input tokens", "Output tokens", "Cost"], rows)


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
    return f"{count:,}" if count < 10**6 else f"{count / 10**6:,.1f}M"

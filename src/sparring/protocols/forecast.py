"""A dry run: the calls, tokens and dollars to expect, with no call made and nothing written."""

import contextlib
import math
from typing import get_args

import msgspec

from sparring.engine.accounts import Spend, read_accounts
from sparring.engine.journal import FILE_NAME, Journal
from sparring.engine.pins import common_pins, updated_pins
from sparring.models.types import Usage
from sparring.protocols.base import Load, Scenario
from sparring.protocols.planning import Order, Plan, make_plan
from sparring.report.accounts import dollars, price_tag
from sparring.report.sections import Cell, Section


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


def forecast(order: Order) -> Forecast:
    with Journal.read(order.folder) if (order.folder / FILE_NAME).exists() else contextlib.nullcontext() as journal:
        plan = make_plan(order, journal, dry=True)
        config, spent = plan.job.config, None
        if journal:
            updated_pins(journal, [*common_pins(config), *plan.protocol.pins(plan.job)])
            spent = read_accounts(journal, config.names).cost
    loads = {scenario: list(plan.protocol.loads(plan.job, scenario)) for scenario in get_args(Scenario)}
    by_model = {
        name: _expected(
            plan,
            {scenario: [load for load in each if load.model == model] for scenario, each in loads.items()},
        )
        for model, name in config.names.items()
    }
    whole = msgspec.structs.asdict(_expected(plan, loads))
    warnings = list(plan.protocol.cautions(plan.job))
    return Forecast(**whole, protocol=config.protocol, by_model=by_model, spent=spent, warnings=warnings)


def _expected(plan: Plan, loads: dict[str, list[Load]]) -> Expected:
    def usage(load: Load) -> Usage:
        return Usage(round(load.input_tokens), round(min(load.output_tokens, plan.players[load.model].cap or math.inf)))

    models = {load.model for each in loads.values() for load in each}
    expected = Expected({}, {}, {}, {} if all(plan.players[model].pricing.known for model in models) else None)
    for scenario, each in loads.items():
        preflights = sum(plan.players[model].model.needs_preflight for model in models)
        expected.calls[scenario] = round(sum(load.calls for load in each)) + preflights
        expected.input_tokens[scenario] = round(sum(load.calls * usage(load).input for load in each))
        expected.output_tokens[scenario] = round(sum(load.calls * usage(load).output for load in each))
        if expected.dollars is not None:
            costs = (load.calls * (plan.players[load.model].pricing.cost(usage(load)) or 0.0) for load in each)
            expected.dollars[scenario] = sum(costs)
    return expected


def forecast_section(expected: Forecast) -> Section:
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

    note = (
        "Typical (low to high), before any saving from prompt caching. Low: short replies, and no "
        "repair. High: every turn and repair, with long reasoning. These are assumptions; --budget is the cap."
    )
    if expected.spent:
        note += f" The run folder has so far paid for {expected.spent.calls:,} calls ({price_tag(expected.spent)})."
    rows = [*(row(*each) for each in expected.by_model.items()), row("All", expected)]
    return Section("Dry run: no call was made", note, ["Model", "Calls", "Input tokens", "Output tokens", "Cost"], rows)


def _short(count: int) -> str:
    return f"{count:,}" if count < 10**6 else f"{count / 10**6:,.1f}M"

"""The two commands that call no model: a dry run, and `sparring plan`, which writes the config that fits."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from sparring.engine.accounts import Spend, read_accounts
from sparring.engine.journal import FILE_NAME, Journal
from sparring.engine.locks import common_locks, updated_locks
from sparring.errors import InputError, suggestion
from sparring.estimate import advice
from sparring.estimate.budget_fit import reasoning_risk
from sparring.estimate.forecast import Forecast, forecast_of
from sparring.estimate.search import Limits, choose, smallest
from sparring.protocols.base import load_protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.protocols.scale import GAP, Scale
from sparring.runner import plan_file
from sparring.runner.arguments import Arguments, RawConfig, refuse_data
from sparring.runner.setup import Setup, read_pilot, resolve, set_up, stored_raw_config
from sparring.runner.stored import StoredRun
from sparring.stats.power import DETECTABLE


@dataclass(frozen=True)
class Question:
    """With no protocol named anywhere, it is which model solves best in a duel."""

    protocol: str | None = None
    config: Any = None  # a path or a mapping
    models: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    base_url: str | None = None
    budget: float | None = None
    seconds: float | None = None
    precision: float | None = None
    pilot: Path | None = None
    rank_only: bool = False
    out: Path | None = None


class Proposal(Forecast, kw_only=True):
    """The dry run of the config that was written, or of the smallest design where none `fits`."""

    config: str | None
    fits: bool
    precise_enough: bool | None  # None where no precision was asked for
    detectable_gap: float | None
    summary: list[str]
    assumptions: list[str]


def dry_setup(arguments: Arguments, needs_keys: bool = False) -> tuple[Setup, Spend | None]:
    """The run as it would start, and what its folder has already paid for. Nothing is called or written."""
    if not (arguments.folder / FILE_NAME).exists():
        return set_up(arguments, None, dry=not needs_keys), None
    with Journal.read(arguments.folder) as journal:
        setup = set_up(arguments, journal, dry=not needs_keys)
        updated_locks(journal, [*common_locks(setup.config), *setup.protocol.all_locks(setup.config)])
        return setup, read_accounts(journal, setup.config.names).cost


def forecast(arguments: Arguments) -> Forecast:
    setup, spent = dry_setup(arguments)
    if setup.protocol.calls is None:
        raise InputError(f"'{arguments.protocol}' does not say how many calls it makes. Cap its cost with --budget.")
    return forecast_of(setup.design, setup.warnings, setup.origin.sizing, spent)


def propose(question: Question) -> Proposal:
    """Writes the config, unless nothing fits. No model is called."""
    if question.precision is not None and not 0 < question.precision < 1:
        raise InputError("--precision: expected an interval's half-width as a share of 1, such as 0.05 for ±5 points.")
    name, raw, rank_only = _asked_for(question)
    if name not in PROTOCOLS or (scale := load_protocol(name).scale) is None:
        planned = [each for each in PROTOCOLS.targets() if load_protocol(each).scale]
        raise InputError(f"'{name}' is no protocol that can be planned. {suggestion(name, planned)}")
    named = raw.take_pilot()
    pilot = question.pilot or named
    setup, ranges = _opened(question, name, raw, scale, rank_only)
    setup = replace(setup, pilot=read_pilot(pilot, name)) if pilot else setup
    limits, start = Limits(setup.config.budget, question.seconds), setup.design
    if limits == Limits() and question.precision is None:
        raise InputError("Say what the run must fit: --budget USD, --deadline 8h, --precision 0.05, or several.")

    chosen = choose(start, ranges, limits, question.precision)
    shown = chosen or smallest(start, ranges)
    summary = list(advice.summary(shown, chosen is not None, ranges, limits, question.precision))
    path = question.out or Path(f"{name}-plan.toml")
    if chosen:
        plan_file.write_config(path, raw, chosen, pilot, summary)
    gap = shown.intervals.get(GAP)
    return Proposal(
        **msgspec.structs.asdict(forecast_of(shown, [*setup.warnings, *filter(None, [reasoning_risk(shown)])])),
        config=str(path) if chosen else None,
        fits=chosen is not None,
        precise_enough=None if question.precision is None else bool(chosen and chosen.widest <= question.precision),
        detectable_gap=gap and min(1.0, DETECTABLE * gap),
        summary=summary,
        assumptions=list(advice.assumptions(shown)),
    )


def _asked_for(question: Question) -> tuple[str, RawConfig, bool]:
    """The protocol, the config before any flag, and whether only a ranking is wanted."""
    name, raw = question.protocol, RawConfig(origin="the command line")
    if question.config is not None:
        refuse_data(question.config, load_protocol(name) if name else None)
        raw = RawConfig.read(question.config)
    elif question.pilot:
        with Journal.read(question.pilot) as journal:
            stored = (run := StoredRun.of(journal)).config
            name = name or stored.protocol
            if name == stored.protocol and not question.models:
                raw = stored_raw_config(run)
                # Its budget was its own, and a stored config names sizes that nobody asked for.
                raw.table = _without_nulls(raw.table | {"budget": None})
                raw.table[name].pop("scouts", None)
            elif name != stored.protocol:
                raise InputError(f"{question.pilot}: holds a '{stored.protocol}' run, which is no pilot for '{name}'.")
    tables = [each for each in PROTOCOLS.targets() if each in raw.table and load_protocol(each).scale]
    if name is None and len(tables) > 1:
        raise InputError(f"{raw.origin}: has tables for {' and '.join(tables)}. Name one: sparring plan PROTOCOL.")
    return name or (*tables, "duel")[0], raw, question.rank_only or not (name or tables)


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    return {k: _without_nulls(v) if isinstance(v, dict) else v for k, v in table.items() if v is not None}


def _opened(
    question: Question, name: str, raw: RawConfig, scale: Scale, rank_only: bool
) -> tuple[Setup, dict[str, range]]:
    """The config at its default sizes, and those to choose from. A config's own sizes give way; those of --set hold."""
    protocol = load_protocol(name)
    raw.add_models(question.models, question.base_url)
    if isinstance(own := raw.table.setdefault(name, {}), dict):
        raw.table[name] = {key: value for key, value in own.items() if key not in scale.keys}
        raw.table[name] |= scale.rank_only if rank_only else {}
    raw.apply(Arguments(name, overrides=question.overrides, budget=question.budget), protocol)
    raw.take_precision(protocol)
    setup = resolve(protocol, raw, Path("runs", f"{name}-plan"), None, dry=True)
    fixed, sizes = scale.fixed_by(raw.table[name]), scale.sizes(setup.config)
    ranges = scale.ranges(setup.config)
    return setup, {key: range(sizes[key], sizes[key] + 1) if key in fixed else ranges[key] for key in ranges}

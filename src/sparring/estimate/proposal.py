"""`sparring plan`: from a question and its limits to a config, and what to expect of it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from sparring.engine.config import Wishes
from sparring.engine.journal import Journal
from sparring.errors import InputError, suggestion
from sparring.estimate import advice, writing
from sparring.estimate.forecast import Forecast, forecast_of
from sparring.estimate.outlook import Outlook
from sparring.estimate.search import Limits, best, cheapest, smallest
from sparring.protocols.base import load_protocol
from sparring.protocols.registry import PROTOCOLS
from sparring.protocols.scale import GAP, Scale
from sparring.runner.planning import Order, Plan, named_pilot, plan_of, read_pilot, stored_wishes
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


def propose(question: Question) -> Proposal:
    """Writes the config, unless nothing fits. No model is called."""
    if question.precision is not None and not 0 < question.precision < 1:
        raise InputError("--precision: expected an interval's half-width as a share of 1, such as 0.05 for ±5 points.")
    name, wishes, rank_only = _wished(question)
    if name not in PROTOCOLS or (scale := load_protocol(name).scale) is None:
        planned = [each for each in PROTOCOLS.targets() if load_protocol(each).scale]
        raise InputError(f"'{name}' is no protocol that can be planned. {suggestion(name, planned)}")
    named = named_pilot(wishes)
    pilot = question.pilot or named
    plan, ranges = _opened(question, name, wishes, scale, rank_only)
    plan = replace(plan, pilot=read_pilot(pilot, name)) if pilot else plan
    limits, start = Limits(plan.job.config.budget, question.seconds), plan.outlook(scale)
    if limits == Limits() and question.precision is None:
        raise InputError("Say what the run must fit: --budget USD, --deadline 8h, --precision 0.05, or several.")

    chosen = choose(start, ranges, limits, question.precision)
    shown = chosen or smallest(start, ranges)
    summary = list(advice.summary(shown, chosen is not None, ranges, limits, question.precision))
    path = question.out or Path(f"{name}-plan.toml")
    if chosen:
        writing.write_config(path, wishes, chosen, pilot, summary)
    gap = shown.intervals.get(GAP)
    return Proposal(
        **msgspec.structs.asdict(forecast_of(replace(plan, job=shown.job))),
        config=str(path) if chosen else None,
        fits=chosen is not None,
        precise_enough=None if question.precision is None else bool(chosen and chosen.widest <= question.precision),
        detectable_gap=gap and min(1.0, DETECTABLE * gap),
        summary=summary,
        assumptions=list(advice.assumptions(shown)),
    )


def choose(start: Outlook, ranges: dict[str, range], limits: Limits, precision: float | None) -> Outlook | None:
    """The cheapest design that is precise enough, or else the most precise one within the limits."""
    if precision and (enough := cheapest(start, ranges, precision, limits)):
        return enough
    if not precision and limits.seconds is None and not start.dollars:
        return start  # a budget sets no limit to what is free
    return best(start, ranges, limits)


def _wished(question: Question) -> tuple[str, Wishes, bool]:
    """The protocol, the config before any flag, and whether only a ranking is wanted."""
    name, wishes = question.protocol, Wishes(origin="the command line")
    if question.config is not None:
        wishes = Wishes.read(question.config)
    elif question.pilot:
        with Journal.read(question.pilot) as journal:
            stored = StoredRun.of(journal).job.config
            name = name or stored.protocol
            if name == stored.protocol and not question.models:
                wishes = stored_wishes(journal, stored)
                # Its budget was its own, and a stored config names sizes that nobody asked for.
                wishes.table = _without_nulls(wishes.table | {"budget": None})
                wishes.table[name].pop("scouts", None)
            elif name != stored.protocol:
                raise InputError(f"{question.pilot}: holds a '{stored.protocol}' run, which is no pilot for '{name}'.")
    tables = [each for each in PROTOCOLS.targets() if each in wishes.table and load_protocol(each).scale]
    if name is None and len(tables) > 1:
        raise InputError(f"{wishes.origin}: has tables for {' and '.join(tables)}. Name one: sparring plan PROTOCOL.")
    return name or (*tables, "duel")[0], wishes, question.rank_only or not (name or tables)


def _without_nulls(table: dict[str, Any]) -> dict[str, Any]:
    return {k: _without_nulls(v) if isinstance(v, dict) else v for k, v in table.items() if v is not None}


def _opened(
    question: Question, name: str, wishes: Wishes, scale: Scale, rank_only: bool
) -> tuple[Plan, dict[str, range]]:
    """The job at its default sizes, and those to choose from. A config's own sizes give way; those of --set hold."""
    protocol = load_protocol(name)
    wishes.add_models(question.models, question.base_url)
    if isinstance(own := wishes.table.setdefault(name, {}), dict):
        wishes.table[name] = {key: value for key, value in own.items() if key not in scale.keys}
        wishes.table[name] |= scale.rank_only if rank_only else {}
    for assignment in question.overrides:
        wishes.override(assignment, [f"{name}.{key}" for key in protocol.paths])
    if question.budget is not None:
        wishes.table["budget"] = question.budget
    plan = plan_of(protocol, Order(name, out=Path("runs", f"{name}-plan")), wishes, None, None, dry=True)
    fixed, sizes = scale.fixed_by(wishes.table[name]), scale.sizes(plan.job)
    ranges = scale.ranges(plan.job)
    return plan, {key: range(sizes[key], sizes[key] + 1) if key in fixed else ranges[key] for key in ranges}

"""How to settle a first place that a run has left open."""

import math
from typing import Any

from sparring.protocols.base import Protocol
from sparring.report.conclusion import Tie
from sparring.results.commands import present_values, run_again
from sparring.results.results import Results
from sparring.stats.power import units_to_decide

_MOST_GROWTH = 4  # times the present size, which halves an interval


def how_to_settle(tie: Tie, protocol: Protocol[Any, Any], results: Results[Any, Any], precision: float | None) -> str:
    """With harder tasks if the leaders pass most of these, or else with more. `precision` is the one asked for."""
    config, scale = results.config, protocol.scale
    if tie.near_top and (harder := protocol.harder(config)):
        how = f"run `{command}`" if (command := harder.command(results)) else harder.in_words()
        how += f" ({present_values(results, harder.settings)})" if harder.protocol == config.protocol else ""
        return f"Try harder tasks, since the leaders pass most of these: {how}."
    growth = scale.growth(config, {}) if scale else None
    if not (scale and growth and growth.adds_units) or (size := scale.sizes(config)[growth.key]) >= growth.sizes[-1]:
        return f"Do not choose yet. Telling them apart takes more {scale.units if scale else 'items'}."
    needed = _growth_needed(tie)
    larger = min(size * math.ceil(min(2 * needed, _MOST_GROWTH)), growth.sizes[-1])
    finer = {"precision": precision / 2} if precision else {}
    now = f"at present {size:,} {scale.meanings[growth.key]}"
    return (
        f"To tell them apart, {run_again(results, now, **{growth.key: larger}, **finer)}. "
        "That adds to this run, and pays only for new calls."
        + " The budget may need raising." * (config.budget is not None)
        + " Even that may be too few." * (needed * size > larger)
    )


def _growth_needed(tie: Tie) -> float:
    """How many times as large a run would show the gap half of the time."""
    if tie.gap is None:
        return 1
    more = units_to_decide(tie.gap, 0)
    return 1 + more / tie.gap.n if more else math.inf

"""`sparring plan`."""

import datetime
import re
import shlex
from pathlib import Path

from sparring.cli.output import JsonFlag, say, show, show_findings
from sparring.cli.running import BaseUrl, Budget, Models, Overrides
from sparring.errors import InputError
from sparring.protocols.registry import PROTOCOLS

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "min": 60, "s": 1}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)\s*(d|h|min|m|s)\s*"


def plan(
    protocol: str | None = None,
    config: Path | None = None,
    /,
    *,
    models: Models = (),
    budget: Budget = None,
    deadline: str | None = None,
    precision: float | None = None,
    pilot: Path | None = None,
    rank_only: bool = False,
    out: Path | None = None,
    overrides: Overrides = (),
    base_url: BaseUrl = None,
    json: JsonFlag = False,
) -> int:
    """Write the config that fits a budget, a deadline or a wanted precision. No model is called.

    Parameters
    ----------
    protocol
        The protocol to plan. By default that of the config or the pilot, or else a duel that only ranks the models.
    config
        A TOML file to start from. The plan replaces its sizes, such as the number of seeds. To keep one, use --set.
    deadline
        How long the run may take, as in 8h or 1h30m, or the time of day by which it should end, as in 22:00.
    precision
        The half-width of the widest 95% interval, as a share of 1: 0.05 is ±5 points.
    pilot
        An earlier run, whose variance, tokens and latencies replace the assumed ones.
    rank_only
        Leave out what a ranking of the models does not need, such as hints and countermoves.
    out
        The file to write. By default, PROTOCOL-plan.toml.
    """
    from sparring.estimate.forecast import forecast_section, price_section
    from sparring.runner.estimating import Question, propose

    if protocol and config is None and protocol not in PROTOCOLS and Path(protocol).suffix:
        config, protocol = Path(protocol), None
    seconds = None if deadline is None else seconds_until(deadline, datetime.datetime.now().astimezone())
    found = propose(
        Question(protocol, config, models, overrides, base_url, budget, seconds, precision, pilot, rank_only, out)
    )
    sections = [forecast_section(found, "The plan" if found.fits else "The smallest design"), price_section(found)]
    show_findings(found, sections, found.warnings, json)
    if not json:
        show("".join(f"- {sentence}\n" for sentence in found.assumptions))
    written = found.config and f"Wrote {found.config}. Run it: sparring {found.protocol} {shlex.quote(found.config)}"
    for sentence in [*found.summary, written or "No config was written."]:
        (say if json else show)(sentence)
    return int(not found.fits)


def seconds_until(deadline: str, now: datetime.datetime) -> float:
    """A length of time, or the next time that the clock shows this."""
    text = deadline.strip().lower()
    if clock := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text):
        then = now.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
        return (then - now).total_seconds() % _SECONDS["d"]
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    if seconds := sum(float(number) * _SECONDS[unit] for number, unit in parts):
        return seconds
    raise InputError(f"--deadline {deadline}: expected a length such as 8h, 90m or 2d, or a time such as 22:00.")

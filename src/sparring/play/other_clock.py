"""Loaded in the sandbox before an environment: another day and hour, and time that leaps between calls."""

import datetime
import gc
import sys
import time
from collections.abc import Callable
from typing import Any

_ahead = 431 * 86400 + 13 * 3600 + 1751.37


def advance() -> None:
    global _ahead
    _ahead += 4027.3


def _shifted(clock: Callable[..., Any], unit: int) -> Callable[..., Any]:
    return lambda *which: clock(*which) + (_ahead if unit == 1 else int(_ahead * unit))


def _of_now(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda seconds=None: convert(time.time() if seconds is None else seconds)


def _patch(kind: type, name: str, method: Callable[..., Any]) -> None:
    """In the real class, since a subclass would change `repr` and `isinstance`."""
    gc.get_referents(kind.__dict__)[0][name] = classmethod(method)
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()


def install() -> None:
    clocks, strftime = vars(time), time.strftime
    for name in ("time", "monotonic", "perf_counter", "process_time", "clock_gettime"):
        clocks[name] = _shifted(clocks[name], 1)
        clocks[f"{name}_ns"] = _shifted(clocks[f"{name}_ns"], 10**9)
    for name in ("localtime", "gmtime", "ctime"):
        clocks[name] = _of_now(clocks[name])
    clocks["strftime"] = lambda form, moment=None: strftime(form, moment or time.localtime())
    _patch(datetime.date, "today", lambda kind: kind.fromtimestamp(time.time()))
    _patch(datetime.datetime, "now", lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    _patch(datetime.datetime, "utcnow", lambda kind: kind.now())


if __name__ == "prelude":
    install()

"""Loaded in the sandbox before an environment: another day and hour, and time that leaps between calls."""

import datetime
import gc
import os
import sys
import time
from collections.abc import Callable
from typing import Any

_ahead = 431 * 86400 + 13 * 3600 + 1751.37
_calls = 0
# Each of SQLite's date functions, and the number of arguments that come before the time.
_SQL_DATES = {"date": 0, "time": 0, "datetime": 0, "julianday": 0, "unixepoch": 0, "timediff": 0, "strftime": 1}
_SQL_KEYWORDS = {"current_date": "date", "current_time": "time", "current_timestamp": "datetime"}


def advance() -> None:
    """Over the episodes of one check, the date moves through decades."""
    global _ahead, _calls
    _calls += 1
    _ahead += 4027.3 + 97 * 86400 * (_calls % 16 == 0)


def _shifted(clock: Callable[..., Any], unit: int) -> Callable[..., Any]:
    return lambda *which: clock(*which) + (_ahead if unit == 1 else int(_ahead * unit))


def _shifted_fields(read: Callable[..., Any], fields: range) -> Callable[..., Any]:
    """For a function that returns times among the fields of a named tuple."""

    def shifted(*arguments: Any, **options: Any) -> Any:
        kind, (values, *_) = read(*arguments, **options).__reduce__()
        return kind([value + int(_ahead) * (at in fields) for at, value in enumerate(values)])

    return shifted


def _of_now(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda seconds=None: convert(time.time() if seconds is None else seconds)


def _patch(kind: type, name: str, method: Callable[..., Any]) -> None:
    """In the real class, since a subclass would change `repr` and `isinstance`."""
    gc.get_referents(kind.__dict__)[0][name] = classmethod(method)
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()


def _shift_sqlite(module: Any) -> None:
    """SQLite reads the clock in C. So each connection gets date functions that name the shifted time instead."""
    connect, plain = module.connect, module.Connection(":memory:")

    def dated(name: str, before: int) -> Callable[..., Any]:
        def call(*given: Any) -> Any:
            now = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())
            named = [*given, "now"] if len(given) == before else given
            values = [now if str(value).lower() == "now" else value for value in named]
            return plain.execute(f"SELECT {name}({', '.join('?' * len(values))})", values).fetchone()[0]

        return call

    class Connection(module.Connection):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            for name, before in _SQL_DATES.items():
                self.create_function(name, -1, dated(name, before), deterministic=True)
            for keyword, name in _SQL_KEYWORDS.items():
                self.create_function(keyword, 0, dated(name, 0))

    module.Connection = Connection
    module.connect = lambda *arguments, **options: connect(*arguments, **{"factory": Connection, **options})


def _refuse_c_calls(event: str, _: object) -> None:
    if event == "ctypes.dlsym":
        raise OSError("a C function was called, which could read the clock")


def install() -> None:
    clocks, strftime, asctime = vars(time), time.strftime, time.asctime
    for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime"):
        clocks[name] = _shifted(clocks[name], 1)
        clocks[f"{name}_ns"] = _shifted(clocks[f"{name}_ns"], 10**9)
    for name in ("localtime", "gmtime", "ctime"):
        clocks[name] = _of_now(clocks[name])
    clocks["strftime"] = lambda form, moment=None: strftime(form, moment or time.localtime())
    clocks["asctime"] = lambda moment=None: asctime(moment or time.localtime())
    _patch(datetime.date, "today", lambda kind: kind.fromtimestamp(time.time()))
    _patch(datetime.datetime, "now", lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    _patch(datetime.datetime, "utcnow", lambda kind: kind.now())
    vars(os).update(times=_shifted_fields(os.times, range(5)))
    vars(os).update({name: _shifted_fields(vars(os)[name], range(7, 10)) for name in ("stat", "lstat", "fstat")})
    if resource := sys.modules.get("resource"):
        vars(resource).update(getrusage=_shifted_fields(resource.getrusage, range(2)))
    if sqlite := sys.modules.get("_sqlite3"):
        _shift_sqlite(sqlite)
    vars(sys)["modules"]["_uuid"] = None  # without its C part, `uuid` reads the shifted clock
    sys.addaudithook(_refuse_c_calls)


if __name__ == "prelude":
    install()

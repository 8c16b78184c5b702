"""`@sparring.protocol`: an async function as a protocol."""

import dataclasses
import inspect
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, get_args, overload

import msgspec

from sparring.engine.config import RESERVED_KEYS, Config
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.protocols.base import Need, Protocol
from sparring.results.metrics import Metric

Method = Callable[[Run], Awaitable[object]]


class NoSettings(msgspec.Struct):
    """The table of a protocol that has no settings."""


@overload
def protocol(function: Method, /) -> Protocol[Any, None]: ...


@overload
def protocol(
    *,
    name: str | None = None,
    settings: type = NoSettings,
    metrics: Sequence[Metric | str] = (),
    needs: Sequence[Need] = (),
) -> Callable[[Method], Protocol[Any, None]]: ...


def protocol(
    function: Method | None = None,
    /,
    *,
    name: str | None = None,
    settings: type = NoSettings,
    metrics: Sequence[Metric | str] = (),
    needs: Sequence[Need] = (),
) -> Any:
    """Make a protocol of `async def name(run)`, which talks to models and records scores. `sparring.run` runs it.

    Args:
        name: That of its table in a config. By default, the function's.
        settings: A dataclass or a `msgspec.Struct` for that table. The function finds it in `run.settings`.
        metrics: `Rate`s and `Mean`s, the main one first. A metric that is left out, or given only by name, is a
            rate if all its values lie between 0 and 1, and else a mean.
        needs: `tools`, `images` or both. A model that cannot take them is then refused before any call is made.
    """
    if function is None:
        return lambda function: _declared(function, name, settings, metrics, needs)
    return _declared(function, name, settings, metrics, needs)


def _declared(
    function: Method, name: str | None, settings: type, metrics: Sequence[Metric | str], needs: Sequence[Need]
) -> Any:
    if not inspect.iscoroutinefunction(function):
        raise InputError(f"@sparring.protocol marks an async function, as in `async def name(run)`, not {function!r}.")
    name = name or getattr(function, "__name__", "")
    if not (isinstance(name, str) and name.replace("-", "_").isidentifier()) or name in RESERVED_KEYS:
        raise InputError(f"A protocol cannot be called {name!r}. Give it a name: @sparring.protocol(name='other').")
    try:
        inspect.signature(function).bind("run")
    except TypeError:
        raise InputError(f"The protocol '{name}' must take one argument, as in `async def {name}(run)`.") from None
    if not (
        isinstance(settings, type) and (dataclasses.is_dataclass(settings) or issubclass(settings, msgspec.Struct))
    ):
        raise InputError(f"The settings of '{name}' must be a dataclass or a msgspec.Struct, not {settings!r:.80}.")
    if not isinstance(metrics, list | tuple) or not all(isinstance(each, Metric | str) for each in metrics):
        raise InputError(f"The metrics of '{name}' must be a list such as [sparring.Rate('right')].")
    if not isinstance(needs, list | tuple) or not all(need in get_args(Need) for need in needs):
        raise InputError(f"The needs of '{name}' must be a list of 'tools' and 'images', not {needs!r:.80}.")

    async def method(run: Run, config: Config[Any, None]) -> None:
        await function(run)

    listed = [Metric(each, inferred=True) if isinstance(each, str) else each for each in metrics]
    return Protocol(name=name, settings=settings, run=method, metrics=listed, replayed=False, needs=needs)

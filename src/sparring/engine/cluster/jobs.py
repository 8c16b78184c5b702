"""A job: one item of `Run.map` with its function, packed for another process."""

import copyreg
import io
import pickle
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

from sparring.engine.context import Context
from sparring.engine.journal import Scope
from sparring.engine.ledger import Ledger
from sparring.engine.run import Run


class Unreadable(Exception):
    """This process lacks a module that the job needs."""


class Job(NamedTuple):
    """`kind` is the function's name. The driver passes `content` on unopened."""

    kind: str
    scope: Scope
    content: bytes

    async def run(self, ledger: Ledger, context: Context) -> Any:
        try:
            function, place, item, declared = pickle.loads(self.content)
        except (ImportError, AttributeError) as error:
            raise Unreadable(str(error)) from None
        return await function(Run(ledger, replace(context, **declared), place), item)


def pack(
    function: Callable[..., Awaitable[Any]], run: Run, item: object, driver_only: Sequence[type] = ()
) -> Job | None:
    """None where the item cannot be pickled, or holds an object of a `driver_only` type."""
    pickler = pickle.Pickler(content := io.BytesIO())
    pickler.dispatch_table = {**copyreg.dispatch_table, **dict.fromkeys(driver_only, _refuse)}
    declared = {name: getattr(run.context, name) for name in ("settings", "bounds", "counts_repeats")}
    try:
        pickler.dump((function, run.place, item, declared))
        return Job(f"{function.__module__}.{function.__qualname__}", run.place.scope, content.getvalue())
    except (pickle.PicklingError, AttributeError, TypeError):
        return None


def _refuse(value: object) -> NoReturn:
    raise pickle.PicklingError(f"a {type(value).__name__} stays on the driver")

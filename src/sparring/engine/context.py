"""What all the scopes of a run share within one process."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from sparring.engine.journal import Scope
from sparring.engine.players import Player
from sparring.engine.prompts import Prompts
from sparring.models.types import Image
from sparring.sandbox import Sandbox

if TYPE_CHECKING:
    from sparring.engine.run import Run


class Keyed(Protocol):
    """An item of `Run.map`. Its key names its scope, so it must not depend on what else is in the run."""

    @property
    def key(self) -> str: ...


T = TypeVar("T")
K = TypeVar("K", bound=Keyed)


class Executor(Protocol):
    """Decides where an item of `Run.map` runs."""

    async def __call__(self, function: Callable[["Run", K], Awaitable[T]], run: "Run", item: K) -> T: ...


async def run_here(function: Callable[["Run", K], Awaitable[T]], run: "Run", item: K) -> T:
    """The local executor."""
    return await function(run, item)


class Reader(Protocol):
    """Hears what a method finds when it runs on a stored journal."""

    folder: Path  # the run's

    def scopes_with(self, kind: type, under: Scope) -> list[Scope]:
        """See `Run.stored_scopes`."""

    def image(self, digest: bytes) -> Image:
        """An image that a model was sent. Raises Missing for any other."""

    def found(self, scope: Scope, value: object) -> None:
        """The method has reached a record, or made a note."""

    async def check(self, scope: Scope, key: str, stored: T, make: Callable[[], Awaitable[T]]) -> None:
        """The method has reached a record that `make` could compute again."""

    async def examine(self, scope: Scope, key: str | None, check: Callable[[], Awaitable[str | None]]) -> None:
        """The method has reached a check of its own."""


@dataclass(frozen=True)
class Context:
    """The models, the sandbox and the prompts of a run. Each process builds its own.

    Attributes:
        players: By id. A model's id is its name, with its revision if it has one.
        settings: The protocol's table of the config.
        bounds: The least and the greatest value of each metric that has declared them.
        counts_repeats: Whether two chats that open alike in one scope each get their own replies.
        reader: Set where the method runs on a stored journal, and can call no model.
        former: There, the models that have left the config since they replied.
    """

    players: Mapping[str, Player]
    sandbox: Sandbox
    prompts: Prompts
    executor: Executor = run_here
    settings: Any = None
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    counts_repeats: bool = False
    reader: Reader | None = None
    former: Mapping[str, Player] = field(default_factory=dict)
    openings: Counter[str] = field(default_factory=Counter)

    def name_of(self, model: str) -> str:
        """The name in results of the model with this id."""
        revision = self.players[model].spec.revision
        return model.removesuffix(f"@{revision}") if revision else model

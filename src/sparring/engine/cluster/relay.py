"""A worker's players. It calls a model itself where that is just what the driver would do, and else asks the driver.

So no key ever leaves the driver, and programs, weights and servers on the driver's machine work from any node.
"""

import contextlib
import hmac
import ipaddress
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from sparring.engine.ledger import Attempt
from sparring.engine.players import Batch, Player
from sparring.errors import InputError
from sparring.models.provider import Model, RunInfo, connect
from sparring.models.reading import parsed
from sparring.models.secret_finding import hidden
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Reply, Request

# These need nothing but an address and a key, and keep nothing between calls that their replies depend on.
PORTABLE = frozenset({"anthropic", "baseline", "chat", "deepseek", "google", "openai"})

AskDriver = Callable[..., Awaitable[Any]]


class Profile(NamedTuple):
    """A player without its key, or any secret in its settings. `access` is a salted hash of its address and key."""

    spec: ModelSpec
    traits: dict[str, Any]
    access: bytes
    digest: bytes
    cap: int | None


def profiles(players: Mapping[str, Player], salt: bytes) -> dict[str, Profile]:
    def profile(player: Player) -> Profile:
        model = player.model
        traits = {key: getattr(model, key) for key in Model.__annotations__}
        traits |= {"spec": model.spec.without_secrets(), "url": hidden(_url(model))}
        return Profile(player.spec.without_secrets(), traits, _access(model, salt), player.digest, player.cap)

    return {name: profile(each) for name, each in players.items()}


def make_player(name: str, profile: Profile, budgeted: bool, ask: AskDriver, salt: bytes, is_local: bool) -> Player:
    """`is_local` says that this worker is on the driver's machine, and so shares its loopback."""
    player: Player = Relayed(name, profile, budgeted, ask)
    if profile.spec.provider in PORTABLE and not profile.spec.missing_secrets():
        with contextlib.suppress(InputError):
            model = connect(name, profile.spec, RunInfo())
            if (is_local or not _is_loopback(_url(model))) and _access(model, salt) == profile.access:
                player = Player(profile.spec, model, budgeted, Secrets([model.key or ""]))
    # msgspec knows a default by its identity, so an unpickled spec would give every request another digest.
    player.digest = profile.digest
    player.cap = profile.cap  # the default depends on the budget and on the other players
    return player


class Relayed(Player):
    """The driver makes each attempt. Only here is it known whether a reply parses."""

    def __init__(self, name: str, profile: Profile, budgeted: bool, ask: AskDriver) -> None:
        super().__init__(profile.spec, _Likeness(profile.traits), budgeted, Secrets())
        self._name, self._ask = name, ask

    async def attempt(
        self, request: Request, words: int, read: Callable[[str], object], batch: Batch | None = None
    ) -> Attempt:
        if batch:  # the driver sends batches anyway
            return await super().attempt(request, words, read, batch)
        attempt: Attempt = await self._ask("attempt", self._name, request, words)
        return msgspec.structs.replace(attempt, reply=parsed(attempt.reply, self.spec, read))


class _Likeness(Model):
    """As much of the driver's model as sets its price, cap and concurrency."""

    def __init__(self, traits: Mapping[str, Any]) -> None:
        vars(self).update(traits, key=None)

    async def complete(self, request: Request) -> Reply:
        raise RuntimeError("only the driver calls this model")


def _url(model: Model) -> str:
    return getattr(model, "url", None) or model.spec.base_url or ""


def _access(model: Model, salt: bytes) -> bytes:
    return hmac.digest(salt, f"{_url(model)} {model.key}".encode(), "sha256")


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified

"""One process on a node. It has a sandbox and players of its own, and can spend only what the driver admits."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from sparring.engine.cluster.channel import Channel, Lost
from sparring.engine.cluster.parcels import Parcel, pack
from sparring.engine.cluster.relay import Profile, Relayed, make_player
from sparring.engine.cluster.tab import RemoteLedger
from sparring.engine.cluster.terms import Terms, release
from sparring.engine.context import Context, K
from sparring.engine.ledger import Ledger
from sparring.engine.open_files import raise_file_limit
from sparring.engine.players import Player
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.errors import SparringError
from sparring.sandbox import Sandbox

T = TypeVar("T")
_CONNECT_SECONDS = 30


class Worker:
    """The driver calls its public methods."""

    def __init__(self, channel: Channel, box: Sandbox, node: str, secret: bytes) -> None:
        self._channel, self._box, self._node, self._secret = channel, box, node, secret
        self._ledger = cast(Ledger, RemoteLedger(channel))
        self._players: dict[str, Player] = {}

    async def node(self) -> str:
        return self._node

    async def call(self, function: Callable[..., Awaitable[T]], *arguments: object) -> T:
        return await function(self._box, *arguments)

    async def prepare(self, profiles: Mapping[str, Profile], budgeted: bool, templates: Mapping[str, str]) -> list[str]:
        """Returns the models that the driver must call."""
        for name, profile in profiles.items():
            self._players[name] = make_player(name, profile, budgeted, self._channel, self._secret)
        self._context = Context(self._players, self._box, Prompts(templates), self._send_out)
        return [name for name, player in self._players.items() if isinstance(player, Relayed)]

    async def run(self, parcel: Parcel) -> Any:
        return await parcel.run(self._ledger, self._context)

    async def _send_out(self, function: Callable[[Run, K], Awaitable[T]], run: Run, item: K) -> T:
        parcel = pack(function, run, item)
        result: T = await (self._channel.call("place", parcel) if parcel else function(run, item))
        return result

    async def serve(self) -> None:
        """Until the driver hangs up, which ends every job and call at once."""
        try:
            await self._channel.serve(lambda method, arguments: getattr(self, method)(*arguments))
        finally:
            await asyncio.gather(*(player.model.close() for player in self._players.values()))


async def join(terms: Terms, node: str) -> str | None:
    """Work for a driver. Returns why this node cannot, if so."""
    if release() != terms.release:
        return f"it has Sparring {release()}, and the driver has {terms.release}"
    async with contextlib.AsyncExitStack() as stack:
        try:
            box = await stack.enter_async_context(Sandbox(terms.backend))
        except SparringError as error:
            return f"the run's '{terms.backend}' sandbox does not work there: {str(error).rstrip('.')}"
        if box.python != terms.python:
            return f"its sandbox runs Python {box.python}, and the driver's runs {terms.python}"
        try:
            channel = Channel(
                *await asyncio.wait_for(asyncio.open_connection(terms.host, terms.port), _CONNECT_SECONDS)
            )
            await channel.greet(secret := bytes.fromhex(terms.secret), "worker")
        except (OSError, Lost):
            return f"it cannot reach the driver at {terms.host}, port {terms.port}"
        await Worker(channel, box, node, secret).serve()
    return None


def main(terms: Sequence[Any], node: str) -> str | None:
    raise_file_limit()
    return asyncio.run(join(Terms(*terms), node))

"""The actor on a node. It has a sandbox and players of its own, and can spend only what the driver admits.

The driver is no actor, so a worker cannot call it. The driver collects each worker's questions and delivers the
answers, many in one Ray call.
"""

import asyncio
import contextlib
import functools
import hashlib
import itertools
import pickle
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from sparring.engine.cluster.jobs import Job, pack
from sparring.engine.cluster.relay import AskDriver, Profile, Relayed, make_player
from sparring.engine.context import Context, K
from sparring.engine.ledger import Ledger
from sparring.engine.process import prepare_for_many_calls
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.sandbox import Sandbox
from sparring.version import __version__

T = TypeVar("T")
Numbered = tuple[int, bytes]  # a pickled question, or the answer to it
HEARTBEAT_SECONDS = 5.0


class Worker:
    """The driver calls its public methods, `start` first."""

    async def start(self, drivers_release: str, backend: str, python: str) -> None:
        """Raises unless this node has the driver's code, and the same sandbox."""
        if release() != drivers_release:
            raise InputError(f"it has Sparring {release()}, and the driver has {drivers_release}")
        prepare_for_many_calls()
        self._questions: asyncio.Queue[Numbered] = asyncio.Queue()
        self._waiting: dict[int, asyncio.Future[bytes]] = {}
        self._numbers = itertools.count()
        self._box = await Sandbox(backend).__aenter__()  # its processes end with this one
        if self._box.python != python:
            raise InputError(f"its sandbox runs Python {self._box.python}, and the driver's runs {python}")

    async def prepare(
        self, profiles: Mapping[str, Profile], budgeted: bool, templates: Mapping[str, str], salt: bytes, is_local: bool
    ) -> list[str]:
        """Get ready for the jobs of a run. Returns the models that the driver must call."""
        players = {
            name: make_player(name, each, budgeted, self._ask, salt, is_local) for name, each in profiles.items()
        }
        self._context = Context(players, self._box, Prompts(templates), self._send_out)
        return [name for name, player in players.items() if isinstance(player, Relayed)]

    async def call(self, function: Callable[..., Awaitable[T]], *arguments: object) -> T:
        return await function(self._box, *arguments)

    async def run(self, job: Job) -> Any:
        # A job that runs here again must number its chats as it did the first time.
        return await job.run(cast(Ledger, _RemoteLedger(self._ask)), replace(self._context, openings=Counter()))

    async def collect(self) -> list[Numbered]:
        """The new questions. With none it still returns soon, to show that it lives."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                return await take_all(self._questions)
        return []

    async def deliver(self, answers: Sequence[Numbered]) -> None:
        for number, answer in answers:
            if not (waiting := self._waiting.pop(number)).done():
                waiting.set_result(answer)

    async def _ask(self, method: str, *arguments: object) -> Any:
        self._questions.put_nowait((number := next(self._numbers), pickle.dumps((method, arguments))))
        self._waiting[number] = answer = asyncio.get_running_loop().create_future()
        result, error = pickle.loads(await answer)
        if error:
            raise error
        return result

    async def _send_out(self, function: Callable[[Run, K], Awaitable[T]], run: Run, item: K) -> T:
        job = pack(function, run, item)
        result: T = await (self._ask("place", job) if job else function(run, item))
        return result


class _RemoteLedger:
    """Implements Ledger, by asking the driver. Arguments go by position."""

    def __init__(self, ask: AskDriver) -> None:
        self._ask = ask

    def __getattr__(self, method: str) -> AskDriver:
        return functools.partial(self._ask, method)


async def take_all(queue: asyncio.Queue[T]) -> list[T]:
    """Wait for one item, and take the rest with it."""
    first = await queue.get()
    return [first, *(queue.get_nowait() for _ in range(queue.qsize()))]


@functools.cache
def release() -> str:
    """The version and a digest of the code, since two checkouts can share a version."""
    package, code = Path(__file__).parents[2], hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        code.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return f"{__version__} (code {code.hexdigest()[:8]})"

"""Signals during a run."""

import asyncio
import signal
from types import SimpleNamespace

from sparring.cli.progress import watch


async def test_ctrl_c_lets_calls_land_where_the_loop_takes_no_signal_handler(monkeypatch):
    def as_on_windows(*arguments):
        raise NotImplementedError

    monkeypatch.setattr(asyncio.get_running_loop(), "add_signal_handler", as_on_windows)
    events, before = asyncio.Queue(), signal.getsignal(signal.SIGINT)
    keeper = SimpleNamespace(in_flight=1, last_failure={})
    keeper.stop, keeper.abort = lambda _: events.put_nowait("stop"), lambda _: events.put_nowait("abort")
    async with watch(keeper):
        assert signal.getsignal(signal.SIGINT) is not before
        for expected in ("stop", "abort"):
            signal.raise_signal(signal.SIGINT)
            assert await events.get() == expected
    assert signal.getsignal(signal.SIGINT) is before

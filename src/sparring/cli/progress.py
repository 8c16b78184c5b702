"""Shows a run's progress and cost while it runs, and turns signals into a clean stop."""

import asyncio
import contextlib
import logging
import signal
import sys
from collections.abc import AsyncIterator, Iterator

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from sparring.cli.output import say
from sparring.engine.bookkeeper import Bookkeeper
from sparring.engine.open_files import raise_file_limit as raise_file_limit
from sparring.errors import Interrupted
from sparring.report.accounts import dollars
from sparring.text import count_of, printable, shorten

_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 10
# With nobody to press Ctrl-C again, a supervisor's SIGKILL is on its way.
_UNATTENDED_GRACE_SECONDS = 8


@contextlib.contextmanager
def _cluster_news() -> Iterator[None]:
    """Which nodes take part. Without this, Python shows only the warnings."""

    class Sayer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    log, handler = logging.getLogger("sparring.cluster"), Sayer()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def status_line(keeper: Bookkeeper) -> str:
    budget = keeper.budget
    cost = dollars(budget.spent) + (f" of {dollars(budget.limit)}" if budget.limit < float("inf") else "")
    if keeper.unpriced:
        cost = f"{cost} and {count_of(keeper.unpriced, 'call')} of unknown cost" if budget.spent else "cost unknown"
    parts = [f"{done}/{total} {label}" for label, (done, total) in keeper.counts.items()]
    parts += [
        f"{count_of(keeper.made, 'call')} made",
        f"{keeper.replayed:,} replayed",
        f"{keeper.in_flight} in flight",
    ]
    return " | ".join([*parts, *([f"{keeper.failed:,} failed tries"] if keeper.failed else []), cost])


@contextlib.asynccontextmanager
async def watch(keeper: Bookkeeper) -> AsyncIterator[None]:
    loop, attended = asyncio.get_running_loop(), sys.stderr.isatty()
    reason = Interrupted("Interrupted.")
    told: set[tuple[str, object]] = set()

    def interrupt() -> None:
        if ("", "signal") in told:
            keeper.abort(reason)
            return
        told.add(("", "signal"))
        keeper.stop(reason)
        if keeper.in_flight:
            say(
                f"Stopping once {count_of(keeper.in_flight, 'call')} in flight have landed. Ctrl-C again abandons them."
            )
        if not attended:
            loop.call_later(_UNATTENDED_GRACE_SECONDS, keeper.abort, reason)

    async def refresh(live: Live | None) -> None:
        spinner, logged = Spinner("dots"), loop.time()
        while True:
            await asyncio.sleep(_TERMINAL_SECONDS)
            for model, attempt in keeper.last_failure.items():
                if (model, attempt.fault) not in told:
                    told.add((model, attempt.fault))
                    say(f"{model}: a try failed ({attempt.fault}): {shorten(attempt.reply.detail, 300)}")
            if live:
                spinner.update(text=Text(printable(status_line(keeper))))
                live.update(spinner, refresh=True)
            elif loop.time() - logged >= _LOG_SECONDS:
                say(status_line(keeper))
                logged = loop.time()

    with contextlib.ExitStack() as undo:
        undo.enter_context(_cluster_news())
        for number in (signal.SIGINT, signal.SIGTERM):
            try:
                loop.add_signal_handler(number, interrupt)
                undo.callback(loop.remove_signal_handler, number)
            except NotImplementedError:  # Windows
                with contextlib.suppress(ValueError):  # not the main thread
                    before = signal.signal(number, lambda *_: loop.call_soon_threadsafe(interrupt))
                    undo.callback(signal.signal, number, before)
            except RuntimeError:  # not the main thread
                pass
        live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
        undo.callback(asyncio.create_task(refresh(undo.enter_context(live) if attended else None)).cancel)
        yield

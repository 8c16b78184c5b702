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
from sparring.engine.local_ledger import LocalLedger
from sparring.errors import Interrupted
from sparring.report.accounts import dollars
from sparring.text import count_of, printable, shorten

_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 10
# With nobody to press Ctrl-C again, a supervisor's SIGKILL is on its way.
_UNATTENDED_GRACE_SECONDS = 8


@contextlib.contextmanager
def _news() -> Iterator[None]:
    """What the run logs, such as which nodes take part. Without this, Python shows only the warnings."""

    class Sayer(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    log, handler = logging.getLogger("sparring"), Sayer()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def status_line(ledger: LocalLedger) -> str:
    budget = ledger.budget
    cost = dollars(budget.spent) + (f" of {dollars(budget.limit)}" if budget.limit < float("inf") else "")
    if ledger.unpriced:
        cost = f"{cost} and {count_of(ledger.unpriced, 'call')} of unknown cost" if budget.spent else "cost unknown"
    parts = [f"{done}/{total} {label}" for label, (done, total) in ledger.counts.items()]
    parts += [
        f"{count_of(ledger.made, 'call')} made",
        f"{ledger.replayed:,} replayed",
        f"{ledger.in_flight} in flight",
    ]
    return " | ".join([*parts, *([f"{ledger.failed:,} failed tries"] if ledger.failed else []), cost])


@contextlib.asynccontextmanager
async def watch(ledger: LocalLedger) -> AsyncIterator[None]:
    loop, attended = asyncio.get_running_loop(), sys.stderr.isatty()
    reason = Interrupted("Interrupted.")
    told: set[tuple[str, object]] = set()

    def interrupt() -> None:
        if ("", "signal") in told:
            ledger.abort(reason)
            return
        told.add(("", "signal"))
        ledger.stop(reason)
        if ledger.in_flight:
            say(
                f"Stopping once {count_of(ledger.in_flight, 'call')} in flight have landed. Ctrl-C again abandons them."
            )
        if not attended:
            loop.call_later(_UNATTENDED_GRACE_SECONDS, ledger.abort, reason)

    async def refresh(live: Live | None) -> None:
        spinner, logged = Spinner("dots"), loop.time()
        while True:
            await asyncio.sleep(_TERMINAL_SECONDS)
            for model, attempt in ledger.last_failure.items():
                if (model, attempt.fault) not in told:
                    told.add((model, attempt.fault))
                    say(f"{model}: a try failed ({attempt.fault}): {shorten(attempt.reply.detail, 300)}")
            if live:
                spinner.update(text=Text(printable(status_line(ledger))))
                live.update(spinner, refresh=True)
            elif loop.time() - logged >= _LOG_SECONDS:
                say(status_line(ledger))
                logged = loop.time()

    with contextlib.ExitStack() as undo:
        undo.enter_context(_news())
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

"""`sparring view`."""

import contextlib
import os
import signal
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from sparring.cli.output import say, show


def view(
    run: Path,
    /,
    *,
    port: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))] = None,
    open: Annotated[bool | None, Parameter(negative="--no-open")] = None,
) -> int:
    """Browse and search every transcript of a run, also while it runs. Ctrl-C ends it.

    Parameters
    ----------
    run
        The run folder.
    port
        The port on 127.0.0.1, or 0 for any. By default 7727, or any if that is taken.
    open
        Open a browser. By default, only from a terminal with a display.
    """
    import threading
    import webbrowser

    from sparring.runner.viewing import open_viewer

    for number in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job with the first ignored
        signal.signal(number, signal.default_int_handler)
    with open_viewer(run, port) as viewer, contextlib.suppress(KeyboardInterrupt):
        show(viewer.url)
        say(f"Serving {run}, read-only. The address works only on this machine, and is its password. Ctrl-C ends it.")
        if _is_at_a_screen() if open is None else open:
            threading.Thread(target=webbrowser.open, args=(viewer.one_time_url,), daemon=True).start()
        viewer.serve_forever()
    return 0


def _is_at_a_screen() -> bool:
    displays = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(displays) and sys.stdout.isatty() and "SSH_CONNECTION" not in os.environ

"""The `sparring` command. Each command's file imports what it needs only when it runs."""

import contextlib
import importlib
import io
import os
import sys
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from sparring.cli import protocol
from sparring.cli.output import say
from sparring.errors import SparringError
from sparring.protocols.registry import PROTOCOLS, PURPOSES
from sparring.version import __version__

# Each is the function, or the group of commands, of that name in the file of that name.
_COMMANDS = (
    *("eval_", "choose", "renew", "demo", "init", "plan", "doctor"),
    *("author", "check", "play", "generate", "synthesize"),
    *("rate", "agree", "saturation", "corpus"),
    *("report", "view", "verify", "compare", "trend"),
    *("export", "import_", "train", "teach", "onset"),
)


def build_app() -> App:
    """Every command."""
    app = App(
        name="sparring",
        help="LLM evaluations that renew themselves: models write the tasks, and programs decide the scores.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        result_action="return_value",
    )
    for name in _COMMANDS:
        app.command(getattr(importlib.import_module(f"sparring.cli.{name}"), name))
    # Finding other packages' protocols is slow, so it is done only for a name that we do not know.
    for name in [*PURPOSES, *(word for word in sys.argv[1:2] if not word.startswith("-"))]:
        if name not in app and name in PROTOCOLS:
            app.command(protocol.command_for(name), name=name, help=PURPOSES.get(name, "Run or resume."))
    return app


def main() -> NoReturn:
    """Run a command, and turn its outcome into the exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = build_app()(exit_on_error=False, print_error=False) or 0
        sys.stdout.flush()
    except CycloptsError as error:
        say(f"error: {error}\nSee `sparring --help`.")
        status = 2
    except SparringError as error:
        say(f"error: {error}")
        status = error.status
    except KeyboardInterrupt:
        say("Interrupted.")
        status = 130
    except BrokenPipeError:
        with contextlib.suppress(OSError):  # or Python reports it again while it exits
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except OSError as error:
        say(f"error: {error.filename or 'output'}: {error.strerror or error}.")
        status = 2
    sys.exit(status)

"""The `sparring` command. Each command's file imports what it needs only when it runs."""

import contextlib
import importlib
import importlib.util
import io
import os
import sys
from typing import NoReturn

from cyclopts import App, CycloptsError, Group, Parameter

from sparring.cli import protocol
from sparring.cli.output import say
from sparring.errors import SparringError
from sparring.protocols.registry import PROTOCOLS, PURPOSES
from sparring.version import __version__

# The commands, as `--help` lists them.
_GROUPS = {
    "Start here": ["demo", "eval", "choose", "renew"],
    "Test agents": ["tools", "practice", "pipeline", "mediate"],
    "Test models on fresh tasks": ["duel", "probe", "history", "evolve"],
    "Vet a judge": ["audit", "tune", "agree"],
    "Watch checkpoints": ["compare", "trend"],
    "Set up a run": ["init", "plan", "doctor"],
    "Read a run": ["report", "view", "verify", "export"],
    "Make and check tasks": ["author", "generate", "synthesize", "import", "check", "play"],
    "Train": ["train", "teach", "onset", "corpus"],
    "Analyse your own tables": ["rate", "saturation"],
}
# Made once, since a command that has subcommands is shared by every app that is built.
_HEADINGS = [Group(title, sort_key=place) for place, title in enumerate(_GROUPS)]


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
    for group, names in zip(_HEADINGS, _GROUPS.values(), strict=True):
        for order, name in enumerate(names):
            _add_command(app, name)
            app[name].group, app[name].sort_key = group, order
    app["--help"].group = app["--version"].group = Group("Help", sort_key=len(_GROUPS))
    # Finding other packages' protocols is slow, so it is done only for a name that we do not know.
    for name in sys.argv[1:2]:
        if not name.startswith("-") and name not in app and name in PROTOCOLS:
            app.command(protocol.command_for(name), name=name, help="Run or resume.")
    return app


def _add_command(app: App, name: str) -> None:
    """A command is the function of its name in the file of its name. A protocol with no such file has the usual one."""
    function = name + "_" * (name in ("eval", "import"))
    if importlib.util.find_spec(module := f"sparring.cli.{function}"):
        app.command(getattr(importlib.import_module(module), function))
    else:
        app.command(protocol.command_for(name), name=name, help=PURPOSES[name])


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

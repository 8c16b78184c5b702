"""Decides what an agent may read and write, and starts it through the launcher that enforces that."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sparring.errors import InputError
from sparring.models.agent import hidden
from sparring.models.agent.hidden import real

_LAUNCHER = Path(__file__).resolve().with_name("launcher.py")


class Confinement:
    """The rules for one client. None of the paths need exist yet.

    `private` and every copy of this package are always hidden. The user's personal folders, which include
    `client_state`, are hidden except for the programs installed there and the paths among the client's `words`
    (its command line, then the values of its variables). `logins` can be read and rewritten.
    """

    def __init__(
        self, private: Iterable[Path], client_state: Iterable[str], words: Sequence[str], logins: Iterable[Path]
    ) -> None:
        if cause := _landlock_trouble():
            raise InputError(
                f"an agent has a shell, and it cannot be kept from the answers and from your files here: {cause}. "
                "Use Linux with Landlock, or set unconfined = true and accept that it may cheat or change any file."
            )
        temporary = real(tempfile.gettempdir())
        # claude keeps the output of the user's own sessions there.
        answers = hidden.answers([*private, temporary / f"claude-{os.geteuid()}"])
        if around := next((path for path in answers if real(words[0]).is_relative_to(path)), None):
            raise InputError(f"command: {words[0]} lies in {around}, which is hidden from agents. Move one of them.")
        personal = hidden.personal(client_state)
        needed = {*_installations(words[0]), *_paths_among(words)}
        shown = [
            path
            for path in needed
            if path not in personal
            and not personal.isdisjoint(path.parents)
            and answers.isdisjoint((path, *path.parents))
        ]
        # A client that was put in the temporary folder, or is given a path there, may keep its own files beside that.
        scratch = [path.relative_to(temporary).parts[:1] for path in needed if path.is_relative_to(temporary)]
        self._rules = {
            "hidden": answers | personal,
            "readable": {Path("/"), *shown},
            "temporary": {temporary.joinpath(*entry) for entry in scratch},
            "read_only": {real(sys.prefix), real(sys.base_prefix)},  # they run before the confinement holds
            "own": set(map(real, logins)),
        }

    def wrap(self, arguments: Sequence[str], own: Path) -> list[str]:
        """The command line that runs `arguments` confined, with `own` as its workspace."""
        rules = {name: sorted(map(str, paths)) for name, paths in self._rules.items()}
        rules["own"].append(str(own))
        # Isolated, so that nothing which the agent left in its folder is imported before the confinement holds.
        return [sys.executable, "-I", "-S", str(_LAUNCHER), json.dumps(rules), *arguments]


def _landlock_trouble() -> str:
    if sys.platform != "linux":
        return "this is not Linux"
    from sparring.sandbox.lockdown import Ruleset  # loads only on Unix

    try:
        os.close(Ruleset().fd)
    except OSError as error:
        return str(error)
    return ""


def _installations(program: str) -> Iterator[Path]:
    """The folders that the client and its interpreter run from, and those of each node and Python on PATH."""
    interpreters = [folder / name for folder in hidden.search_path() for name in ("node", "python3")]
    for named in (Path(program), *_interpreter(program), Path(sys.executable), *interpreters):
        if not os.access(named, os.X_OK):
            continue
        path = real(named)
        yield from (path, path.parent, *(folder for folder in path.parents if folder.name == "node_modules"))
        if path.parent.name == "bin":
            yield path.parents[1]
        if os.access(named.parent.parent / "pyvenv.cfg", os.F_OK):  # its python is a link to another
            yield real(named.parent.parent)


def _interpreter(program: str) -> list[Path]:
    """The program that a script's first line names, if it has one."""
    with contextlib.suppress(OSError), Path(program).open("rb") as script:
        if script.read(2) == b"#!":
            return [Path(word) for word in os.fsdecode(script.readline(4096)).split()[:1]]
    return []


def _paths_among(words: Iterable[str]) -> Iterator[Path]:
    """Whole words, the values in `--flag=value`, and the entries of lists such as PATH."""
    for word in words:
        yield from (real(part) for part in word.rpartition("=")[2].split(os.pathsep) if part.startswith("/"))

"""A script that confines itself and then becomes the client: `launcher.py RULES_JSON PROGRAM ...`.

Landlock can only grant, and a grant covers all that lies beneath it. So a path is hidden by granting all that
lies beside it and beside each folder above it. The rules are lists of paths:

- `readable`: trees that can be read, except for the `hidden` paths inside them;
- `temporary`: trees that can be written too, except for the `hidden` and `read_only` paths inside them;
- `own`: what the agent can read and write, wherever it lies.
"""

import contextlib
import ctypes
import json
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
JOURNAL = "journal.sqlite"
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts")
_EXECUTE, _WRITE_FILE, _TRUNCATE, _IOCTL = 1 << 0, 1 << 1, 1 << 14, 1 << 15
# CHOWN, DAC_OVERRIDE, FOWNER, FSETID, SETGID, SETUID and NET_BIND_SERVICE: what root needs for everyday work.
_HARMLESS_CAPABILITIES = sum(1 << bit for bit in (0, 1, 3, 4, 6, 7, 10))
_CAPABILITY_VERSION = 0x20080522


def _beside(root: Path, hidden: set[Path]) -> Iterator[Path]:
    """The largest trees in `root` that hold nothing hidden. Links are left out, since grants go to their targets."""
    above = {folder for path in hidden for folder in path.parents}
    waiting = [root]
    while waiting:
        path = waiting.pop()
        if path in above:
            with contextlib.suppress(OSError), os.scandir(path) as entries:
                waiting += {Path(entry) for entry in entries if not entry.is_symlink()} - hidden
        elif not os.access(path / JOURNAL, os.F_OK):  # a run that began after this one is hidden too
            yield path


def _drop_capabilities() -> None:
    """With some of root's, a process can read the memory and variables of one outside its confinement."""
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    failed = libc.capget(header, sets)
    kept = (ctypes.c_uint32 * 6)(*(held & _HARMLESS_CAPABILITIES for held in sets[:3]))
    if failed or libc.capset(header, kept):
        raise OSError(f"capabilities: {os.strerror(ctypes.get_errno())}")


def _confine(rules: dict[str, set[Path]]) -> None:
    sys.path.append(str(_PACKAGE.parent))
    from sparring.sandbox.lockdown import READ_DIR, READ_FILE, Ruleset

    ruleset = Ruleset(own_signals=True)
    on_files = ruleset.rights & (READ_FILE | _EXECUTE | _WRITE_FILE | _TRUNCATE | _IOCTL)
    # Names stay visible everywhere, because runtimes list the folders above the one that they start in.
    ruleset.allow(Path("/"), READ_DIR)
    writable = [*rules["own"], *map(Path, _DEVICES)]
    for root in rules["temporary"]:
        if (kept := rules["hidden"] | rules["read_only"]).isdisjoint((root, *root.parents)):
            writable += _beside(root, kept)
    for path in (path for root in rules["readable"] for path in _beside(root, rules["hidden"])):
        with contextlib.suppress(OSError):  # it has gone, and stays denied
            ruleset.allow(path, READ_FILE | _EXECUTE)
    for path in writable:
        with contextlib.suppress(OSError):
            ruleset.allow(path, ruleset.rights if path.is_dir() else on_files)
    _drop_capabilities()
    ruleset.enforce()


def main() -> None:
    rules, *arguments = sys.argv[1:]
    try:
        _confine({name: set(map(Path, paths)) for name, paths in json.loads(rules).items()})
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv(arguments[0], arguments)
    except (OSError, ImportError) as error:
        sys.exit(f"{arguments[0]} cannot be started confined: {error}")


if __name__ == "__main__":
    main()

"""Confines a Linux process for good: resource limits, no capabilities, Landlock, seccomp."""

import ctypes
import os
import resource
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from sparring.sandbox import seccomp

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
READ_FILE, READ_DIR = 1 << 2, 1 << 3
_SCOPE_SIGNAL = 1 << 1
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 4, 22, 38
_SIGKILL = 9
_NOT_STANDARD = ("site-packages", "dist-packages", "sitecustomize.")
# Memoised recursion uses the C stack. The kernel leaves every process 128 MB of room for it.
_STACK_BYTES = 120 * 2**20
_COMMON_LIMITS = {
    resource.RLIMIT_CORE: 0,
    resource.RLIMIT_STACK: _STACK_BYTES,
    resource.RLIMIT_FSIZE: 0,
    resource.RLIMIT_NOFILE: 64,
}

_libc = ctypes.CDLL(None)
# Each is given five words, which ctypes makes of numbers and bytes alike.
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 5, use_errno=True)
_NAMES = ("syscall", "prctl", "capset") if sys.platform == "linux" else ()
_FUNCTIONS = {name: _PROTOTYPE((name, _libc)) for name in _NAMES}


def _checked(what: str, function: str, *arguments: int | bytes | None) -> int:
    result = _FUNCTIONS[function](*(*arguments, 0, 0, 0, 0)[:5])
    if result < 0:
        raise OSError(f"{what}: {os.strerror(ctypes.get_errno())}")
    return int(result)


def version() -> int:
    """The version of Landlock that the kernel offers. Raises OSError if there is none."""
    return _checked("the kernel offers no Landlock", "syscall", _CREATE_RULESET, None, 0, 1)


class Ruleset:
    """A Landlock ruleset: every kind of file access is denied unless `allow` grants it.

    With `own_signals`, a confined process can signal only those that it started, where the kernel offers that.
    """

    def __init__(self, own_signals: bool = False) -> None:
        abi = version()
        self.rights = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
        handled = struct.pack("<QQQ", self.rights, 0, _SCOPE_SIGNAL if own_signals and abi >= 6 else 0)
        self.fd = _checked("Landlock", "syscall", _CREATE_RULESET, handled, len(handled), 0)

    def allow(self, path: Path, rights: int) -> None:
        fd = os.open(path, os.O_PATH)
        try:
            _checked(f"Landlock on {path}", "syscall", _ADD_RULE, self.fd, 1, struct.pack("<Qi", rights, fd), 0)
        finally:
            os.close(fd)

    def enforce(self) -> None:
        """Confine this process and all that it starts."""
        _checked("no_new_privs", "prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _checked("Landlock", "syscall", _RESTRICT_SELF, self.fd, 0)
        os.close(self.fd)


def _standard_library(root: Path) -> Iterator[Path]:
    """Entry by entry, because installed packages live in the same folder."""
    for path in root.iterdir() if root.is_dir() else [root]:
        if path.name == "__pycache__" and any(path.glob("sitecustomize.*")):
            yield from _standard_library(path)
        elif not path.name.startswith(_NOT_STANDARD) and path.exists():
            yield path


class Lockdown:
    """Made once in the helper, which takes on all that it can bear and its children inherit. They `apply` the rest."""

    def __init__(self) -> None:
        machine = os.uname().machine
        if machine not in seccomp.ARCHITECTURES or sys.maxsize < 2**32:
            raise OSError(f"no system call filter for this Python on {machine}")
        code = seccomp.program(machine)
        self._code = ctypes.create_string_buffer(code)
        self._filter = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self.ruleset = Ruleset()
        for root in sys.path:
            for path in _standard_library(Path(root)):
                self.ruleset.allow(path, READ_FILE | READ_DIR if path.is_dir() else READ_FILE)
        for limit, value in _COMMON_LIMITS.items():
            _limit(limit, value)
        _checked("capabilities", "capset", struct.pack("<Ii", 0x20080522, 0), bytes(24))
        _checked("dumpable", "prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)
        self._helper = os.getpid()

    def apply(self, memory_bytes: int, cpu_seconds: int) -> None:
        _limit(resource.RLIMIT_AS, memory_bytes)
        _limit(resource.RLIMIT_CPU, cpu_seconds)
        _checked("parent death signal", "prctl", _PR_SET_PDEATHSIG, _SIGKILL, 0, 0, 0)
        if os.getppid() != self._helper:
            raise OSError("the helper has gone")
        self.ruleset.enforce()
        _checked("the kernel offers no seccomp filter", "prctl", _PR_SET_SECCOMP, 2, self._filter, 0, 0)


def _limit(limit: int, value: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(limit, (allowed, allowed))

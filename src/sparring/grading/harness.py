"""Runs one untrusted function or program inside the sandbox. The host sends this file as source.

Nothing here is a guard, since the untrusted code can change all of it. It never holds an expected value.
"""

import atexit
import builtins
import contextlib
import io
import linecache
import os
import random
import sys
import time
import types
from collections.abc import Callable
from typing import Any

_FILE = "<program>"
_RECURSION = 10**6
_MOST_PRINTED = 2**23
_STREAMS = {0: 0, "/dev/stdin": 0, 1: 1, "/dev/stdout": 1}
_open, _fstat = io.open, os.fstat


class _State:
    code: types.CodeType
    function: Callable[..., object]
    given = io.BytesIO()
    printed = bytearray()
    builtins: dict[str, object]
    opened: list[Any]
    at_exit: list[Callable[[], object]]


class _Stream(io.RawIOBase):
    """Standard input (0) or output (1), in memory."""

    def __init__(self, number: int) -> None:
        self.number, self.given, self.printed = number, _State.given, _State.printed

    def fileno(self) -> int:
        return self.number

    def readable(self) -> bool:
        return self.number == 0

    def writable(self) -> bool:
        return self.number == 1

    def readinto(self, buffer: Any) -> int:
        return self.given.readinto(buffer)

    def write(self, data: Any) -> int:
        if len(self.printed) + len(data) > _MOST_PRINTED:
            raise OSError(f"printed more than {_MOST_PRINTED} bytes")
        self.printed.extend(data)
        return len(data)


def _open_stream(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
    if file not in _STREAMS:
        return _open(file, mode, *arguments, **options)
    raw = _Stream(_STREAMS[file])
    buffered: Any = io.BufferedWriter(raw) if raw.writable() else io.BufferedReader(raw)
    stream = buffered if "b" in mode else io.TextIOWrapper(buffered, "utf-8")
    vars(raw if "b" in mode else stream).update(mode=mode)  # a common template for fast input reads it
    _State.opened.append(stream)
    return stream


def _at_exit(function: Callable[..., object], *arguments: object) -> object:
    _State.at_exit.append(lambda: function(*arguments))
    return function


def _ignore(*_: object) -> None:
    return


def _resource() -> types.ModuleType:
    """WebAssembly has no such module, so there it is a stand-in that reports no limits."""
    try:
        import resource
    except ImportError:
        stand_in = sys.modules["resource"] = types.ModuleType("resource")
        vars(stand_in).update(
            RLIMIT_DATA=2, RLIMIT_STACK=3, RLIMIT_AS=9, RLIM_INFINITY=-1, getrlimit=lambda _: (-1, -1)
        )
        return stand_in
    return resource


def _prepare(source: str) -> None:
    """Solutions start a thread and raise limits only to recurse deeply, which works here without either."""
    linecache.cache[_FILE] = (len(source), None, source.split("\n"), _FILE)
    _State.code = compile(source, _FILE, "exec", dont_inherit=True)
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    if "resource" in source:
        vars(_resource()).update(setrlimit=_ignore)
    vars(time).update(sleep=_ignore)
    if "threading" in source:  # importing it costs more than the fork
        import threading

        vars(threading).update(stack_size=_ignore)
        for name, method in (("start", lambda thread: thread.run()), ("join", _ignore)):
            setattr(threading.Thread, name, method)
    if "ThreadPoolExecutor" in source:
        from concurrent.futures import ThreadPoolExecutor

        setattr(ThreadPoolExecutor, "submit", _submit)  # noqa: B010


def _submit(_pool: object, task: Any, /, *arguments: object, **keywords: object) -> object:
    """Runs a pool's task at once, since there are no threads."""
    from concurrent.futures import Future

    future: Future[object] = Future()
    try:
        future.set_result(task(*arguments, **keywords))
    except Exception as error:
        future.set_exception(error)
    return future


def _execute(name: str) -> types.ModuleType:
    random.seed(0)  # code that draws from the global generator still gets one verdict
    sys.setrecursionlimit(_RECURSION)
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = _FILE
    exec(_State.code, vars(module))
    return module


def load_function(source: str, name: str) -> None:
    _prepare(source)
    defined = vars(_execute("program"))
    if name not in defined:
        raise NameError(f"the code does not define {name}")
    _State.function = defined[name]


def call_function(arguments: list[object], keywords: dict[str, object]) -> object:
    random.seed(0)
    return _State.function(*arguments, **keywords)


def load_script(source: str) -> None:
    _prepare(source)
    read, write = os.read, os.write
    vars(builtins).update(open=_open_stream)
    vars(io).update(open=_open_stream)
    vars(atexit).update(register=_at_exit)
    vars(os).update(
        _exit=sys.exit,
        read=lambda fd, size: _State.given.read(size) if fd == 0 else read(fd, size),
        write=lambda fd, data: _Stream(1).write(data) if fd == 1 else write(fd, data),
        fstat=lambda fd: os.stat_result([0] * 6 + [len(_State.given.getvalue()), 0, 0, 0]) if fd == 0 else _fstat(fd),
    )
    _State.builtins = dict(vars(builtins))


def call_script(text: str) -> str:
    builtins.__dict__.update(_State.builtins)  # the last run may have replaced `input` or `print`
    _State.given, _State.printed = io.BytesIO(text.encode("utf-8", "replace")), bytearray()
    _State.opened, _State.at_exit = [], []
    vars(sys).update(dict.fromkeys(("stdin", "__stdin__"), _open_stream(0)))
    vars(sys).update(dict.fromkeys(("stdout", "__stdout__"), _open_stream(1, "w")))
    try:
        _execute("__main__")
    except SystemExit as leaving:
        if leaving.code not in (None, 0):
            raise
    for function in reversed(_State.at_exit):
        function()
    for stream in (sys.stdout, *_State.opened):
        with contextlib.suppress(ValueError):  # the program closed it
            stream.flush()
    return _State.printed.decode("utf-8", "replace")

"""Code that means no harm works as it would anywhere."""

import hashlib
import importlib.util
import inspect

import pytest

from sparring.errors import InputError
from sparring.sandbox import Guest, Sandbox, SandboxError

MODULES = """
abc argparse array ast asyncio base64 binascii bisect bz2 calendar cmath codecs collections colorsys
concurrent.futures configparser contextlib contextvars copy csv ctypes dataclasses datetime decimal difflib dis
doctest email.message encodings.cp1252 encodings.shift_jis enum fnmatch fractions functools gc gettext glob graphlib
gzip hashlib heapq hmac html.parser http.client inspect io ipaddress itertools json keyword locale logging lzma math
mimetypes multiprocessing numbers operator os pathlib pickle platform plistlib pprint queue random re reprlib sched
secrets shlex shutil signal socket sqlite3 statistics string struct subprocess sysconfig tarfile tempfile textwrap
threading time timeit tokenize tomllib traceback types typing unicodedata unittest unittest.mock urllib.parse uuid
warnings weakref xml.dom.minidom xml.etree.ElementTree zipfile zlib zoneinfo
"""

NOT_IN_WASM = ("bz2", "ctypes", "lzma")

PROGRAMS = {
    "print": ("import sys; print('é\\ud800', 1); print(2, file=sys.stderr, flush=True); value = 1", 1),
    "dataclasses": (
        """
        from __future__ import annotations
        import dataclasses, pickle, typing
        @dataclasses.dataclass(frozen=True, slots=True)
        class Point:
            x: int
            origin: typing.ClassVar[int] = 0
        value = dataclasses.asdict(pickle.loads(pickle.dumps(Point(3))))
        """,
        {"x": 3},
    ),
    "hashlib": (
        "import hashlib; value = [hashlib.new(name, b'a').digest() for name in ('md5', 'sha256', 'sha3_256')]",
        [hashlib.new(name, b"a").digest() for name in ("md5", "sha256", "sha3_256")],
    ),
    "decimal": ("import decimal; value = str(decimal.Decimal(1) / 8)", "0.125"),
    "sqlite3 past its cache": (
        """
        import sqlite3
        db = sqlite3.connect(':memory:')
        db.execute('create table t(n, filler)')
        db.executemany('insert into t values (?, hex(randomblob(100)))', [(n,) for n in range(30_000)])
        queries = ['select * from t order by filler', 'select distinct filler from t']
        value = [len(db.execute(query).fetchall()) for query in queries]
        """,
        [30_000, 30_000],
    ),
    "logging": (
        """
        import io, logging
        logging.warning('to the console')
        logging.getLogger().addHandler(logging.StreamHandler(kept := io.StringIO()))
        logging.error('n = %d', 3)
        value = kept.getvalue()
        """,
        "n = 3\n",
    ),
    "long numerals": ("value = len(str(10**20_000))", 20_001),
    "main block": ("value = 'not run'\nif __name__ == '__main__':\n    value = 'run'", "not run"),
    "default recursion": ("def depth(n): return n and 1 + depth(n - 1)\nvalue = depth(998)", 998),
    "deep recursion": (
        """
        import sys
        sys.setrecursionlimit(10**6)
        def depth(n): return n and 1 + depth(n - 1)
        value = depth(100_000)
        """,
        100_000,
    ),
    "clocks": (
        "import datetime, time; time.sleep(0.001); value = str(datetime.datetime.fromtimestamp(0))",
        "1970-01-01 00:00:00",
    ),
    "locks that wait": (
        "import threading; lock = threading.Lock(); value = [lock.acquire(timeout=0.01) for _ in range(2)]",
        [True, False],
    ),
    "randomness": ("import secrets, uuid; value = [len(secrets.token_bytes(8)), uuid.uuid4().version]", [8, 4]),
    "import after dropping caches": (
        "import importlib; importlib.invalidate_caches(); import shlex, cmath; value = shlex.split('a b')",
        ["a", "b"],
    ),
    "long source": (f"value = len('{'x' * 100_000}')", 100_000),
}


@pytest.mark.parametrize("name", PROGRAMS)
async def test_program(box: Sandbox, name: str) -> None:
    source, expected = PROGRAMS[name]
    source = inspect.cleandoc(source) if source.startswith("\n") else source
    assert await box.call(source + "\ndef f(): return value", "f", timeout=60) == expected


async def test_late_imports(box: Sandbox) -> None:
    built = {"bz2": "_bz2", "lzma": "_lzma"}  # some interpreters lack these
    names = [name for name in MODULES.split() if importlib.util.find_spec(built.get(name, "os"))]
    names = [name for name in names if box.backend == "linux" or name not in NOT_IN_WASM]
    source = "import importlib\ndef f(names): return [importlib.import_module(name).__name__ for name in names]"
    assert await box.call(source, "f", names, timeout=60) == names


async def test_big_integers_cross_both_ways(box: Sandbox) -> None:
    assert await box.call("def f(n): return -n * n", "f", 7**30_000) == -(7**60_000)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f():\n    return 1 / 0", "ZeroDivisionError: division by zero (<source>, line 2: return 1 / 0)"),
        ("x = 1\ndef f(:", "(<source>, line 2: def f(:)"),
        ("def g(): pass", "has no attribute 'f'"),
        ("def f(): return f()", "RecursionError"),
        ("def f(): return input()", "EOFError"),
        ("def f(): e = KeyError('k'); e.add_note('note'); raise e", "KeyError: 'k'"),
        ("def f(): raise ValueError('\\ud800' + 'x' * 10**6)", "ValueError: \ufffdxxx"),
    ],
)
async def test_errors_say_what_and_where(box: Sandbox, source: str, message: str) -> None:
    for _ in range(2):  # the second guest gets the first one's bytecode
        with pytest.raises(SandboxError) as raised:
            await box.call(source, "f")
        assert raised.value.kind == "exception"
        assert message in str(raised.value)
        assert len(str(raised.value)) < 3100


async def test_printing_is_counted_call_by_call(backend: str) -> None:
    async with Sandbox(backend, output_mb=1) as box:
        with Guest(box, "def f(n): print('x' * 600_000); return n") as guest:
            assert [await guest.call("f", n, timeout=30) for n in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("timeout", [0, -1, float("inf"), float("nan"), 1e30])
async def test_bad_timeout(timeout: float) -> None:
    with pytest.raises(InputError, match="timeout"):
        await Sandbox().call("def f(): pass", "f", timeout=timeout)


def test_bad_settings() -> None:
    with pytest.raises(InputError, match="Unknown sandbox"):
        Sandbox("none")
    with pytest.raises(InputError, match="positive"):
        Sandbox(memory_mb=0)


async def test_memoised_recursion_may_go_deep(box) -> None:
    source = "import functools, sys\nsys.setrecursionlimit(10**6)\nf = functools.cache(lambda n: n and f(n - 1) + 1)"
    depth = 50_000 if box.python.startswith("3.11.") else 200  # later releases bound C recursion themselves
    assert await box.call(source, "f", depth, timeout=30) == depth

"""Only plain data crosses, and nothing that a guest sends can pass for more or harm the host."""

import asyncio
import json
import os
from typing import Any

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sparring.sandbox import Guest, Sandbox, SandboxError, wire
from tests.sandbox.marks import linux_only

_ATOMS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(-(2**200), 2**200)
    | st.text(st.characters(exclude_categories=()))
    | st.binary()
)
_KEYS = st.recursive(_ATOMS, lambda keys: st.lists(keys).map(tuple) | st.frozensets(keys), max_leaves=4)
_PLAIN = st.recursive(
    _ATOMS | st.floats() | st.sets(_KEYS) | st.frozensets(_KEYS),
    lambda items: st.lists(items) | st.lists(items).map(tuple) | st.dictionaries(_KEYS, items),
    max_leaves=12,
)

FORGER = """
import os, stat

def channel():
    return next(fd for fd in range(64) if is_socket(fd))

def is_socket(fd):
    try:
        return stat.S_ISSOCK(os.fstat(fd).st_mode)
    except OSError:
        return False

def send(data):
    while data:
        data = data[os.write(channel(), data[:32768]):]
    os._exit(0)
"""


def _exactly(value: Any) -> object:
    """Tells 1 from True and 0.0 from -0.0, keeps a dict's order, and lets NaN equal itself."""
    if isinstance(value, set | frozenset):
        return type(value), frozenset(map(_exactly, value))
    if isinstance(value, list | tuple | dict):
        return type(value), tuple(map(_exactly, value.items() if isinstance(value, dict) else value))
    return type(value), ascii(value)


def _frame(body: bytes) -> bytes:
    return wire.HEADER.pack(len(body)) + body


def test_plain_data_round_trips(backend: str) -> None:
    with asyncio.Runner() as runner:
        box = Sandbox(backend)
        guest = Guest(box, "def echo(value): return value")

        @settings(derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=["too_slow"])
        @given(_PLAIN)
        @example([2**63, -(2**63), 2**63 - 1, -0.0, float("nan"), float("-inf")])
        @example(["\ud83d\ude00", "\U0001f600", "\0"])
        @example({"int": "ff", "tuple": {"set": [1]}})
        def round_trip(value: object) -> None:
            assert _exactly(runner.run(guest.call("echo", value, timeout=30))) == _exactly(value)

        try:
            round_trip()
        finally:
            box.close()


async def test_frames_of_any_size_cross_in_packets(box: Sandbox) -> None:
    with Guest(box, "def echo(value): return value") as guest:
        for size in [*range(wire.PACKET_BYTES - 40, wire.PACKET_BYTES), 50 * wire.PACKET_BYTES]:
            assert await guest.call("echo", "x" * size, timeout=30) == "x" * size


async def test_other_arguments_are_refused(box: Sandbox) -> None:
    with pytest.raises(SandboxError, match="cannot enter the sandbox: object is not plain data"):
        await box.call("def f(x): pass", "f", [object()])


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("class Same:\n    def __eq__(self, other): return True\ndef f(): return [Same()]", "exception"),
        ("raise SystemExit(0)", "exception"),
        ("def f(): raise SystemExit(0)", "exception"),
        ("import os; os._exit(0)", "died"),
        ("import os; print('all passed'); os.write(1, b'[\"ok\",42]'); os._exit(0)", "died"),
        ("def f(): x = []; x.append(x); return x", "exception"),
        ("import os\ndef f(): os.abort()", "died"),
    ],
)
async def test_false_passes_fail(box: Sandbox, source: str, kind: str) -> None:
    with pytest.raises(SandboxError) as raised:
        await box.call(source, "f")
    assert raised.value.kind == kind


@pytest.mark.parametrize("base", [int, float, str, bytes, list, tuple, dict, set, frozenset])
async def test_a_subclass_that_equals_anything_comes_out_plain(box: Sandbox, base: type) -> None:
    value = await box.call(f"class Same({base.__name__}):\n    __eq__ = lambda *_: True\nf = Same", "f")
    assert type(value) is base
    assert value != 42


async def test_printing_reaches_nobody(backend: str, capfd: pytest.CaptureFixture[str]) -> None:
    source = "import os\ndef f(): print('all passed', flush=True); os.write(1, b'ok'); os.write(2, b'ok')"
    async with Sandbox(backend) as box:
        assert await box.call(source, "f") is None
    assert capfd.readouterr() == ("", "")


@linux_only
async def test_a_forged_answer_is_only_a_return_value(box: Sandbox) -> None:
    assert await box.call(FORGER, "send", _frame(b'["ok",{"tuple":[1]}]')) == (1,)


@linux_only
async def test_forged_frames(box: Sandbox) -> None:
    bodies = [
        *(b"", b"\xff", b"null", b'"ok"', b'["ok"]', b'["ok",1,2]', b"[[],1]", b'["exception",1]'),
        *(b'["refused","x"]', b'["died","x"]', b'["stalled","x"]', b'["diverged","x"]'),
        *(b'["ok",{}]', b'["ok",{"eval":"1"}]', b'["ok",{"int":1}]', b'["ok",{"int":"1","bytes":""}]'),
        *(b'["ok",{"set":[[]]}]', b'["ok",{"set":1}]', b'["ok",{"dict":[1]}]', b'["ok",{"bytes":"z"}]'),
        b'["ok",' + b"9" * 100_000 + b"]",
        b'["ok",' + b"[" * 500_000 + b"]" * 500_000 + b"]",
    ]
    cases = [(_frame(body), "output") for body in bodies]
    cases += [(wire.HEADER.pack(2**32 - 1), "output"), (b"\0\0", "died"), (_frame(b'["ok",1]')[:-1], "died")]
    for frame, kind in cases:
        with pytest.raises(SandboxError) as raised:
            await box.call(FORGER, "send", frame, timeout=30)
        assert raised.value.kind == kind, frame[:40]


@linux_only
async def test_colliding_keys_cannot_hold_the_host(box: Sandbox) -> None:
    frame = _frame(json.dumps(["ok", {"set": [n * (2**61 - 1) for n in range(100_000)]}]).encode())
    with Guest(box, FORGER + f"def f(): send({frame!r})") as guest:
        await guest.call("channel", timeout=30)
        with pytest.raises(SandboxError, match="to unpack"):
            await guest.call("f", timeout=1)


@linux_only
async def test_a_guest_holds_its_channel_and_nothing_else(box: Sandbox) -> None:
    source = "import os\ndef f(fd):\n    try: return os.fstat(fd).st_rdev\n    except OSError: return None"
    with Guest(box, source) as neighbour, Guest(box, source) as guest:
        await neighbour.call("f", 0, timeout=30)
        devices = [await guest.call("f", fd, timeout=30) for fd in range(64)]
    null = os.stat(os.devnull).st_rdev  # noqa: PTH116
    assert [device for device in devices if device is not None] == [null, null, null, 0]

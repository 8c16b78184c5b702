"""The guards of the WebAssembly back end, and what it must imitate of Linux."""

import asyncio
import os
import socket
import threading

import pytest

from sparring.errors import Stopped
from sparring.sandbox import Guest, Sandbox, SandboxError
from tests.sandbox.marks import wasm_only
from tests.sandbox.processes import eventually

ENDLESS = {
    "loop": "while True:\n        try:\n            while True: pass\n        except BaseException: pass",
    "C loop": "import itertools; sum(itertools.repeat(0))",
    "pattern": "import re; re.match('(a+)+$', 'a' * 99 + 'b')",
    "sleep": "import time; time.sleep(10**9)",
}


async def failure(box, body, *arguments, timeout=60, **limits):
    with Guest(box, f"import os\ndef f(a=None):\n    {body}") as guest, pytest.raises(SandboxError) as raised:
        await guest.call("f", *arguments, timeout=timeout, **limits)
    return f"{raised.value.kind}: {raised.value}"


def guest_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("wasm guest")}


async def test_the_recorded_python_is_the_guests(box):
    assert await box.call("import platform\nf = platform.python_version", "f", timeout=60) == box.python


@wasm_only
async def test_no_file_can_be_seen_or_changed(box, tmp_path):
    (kept := tmp_path / "kept").write_text("kept")
    for body in ("open(a)", "open(a, 'w')", "os.stat(a)", "os.unlink(a)", "os.listdir('/')", "os.mkdir(a + '2')"):
        assert (await failure(box, body, str(kept))).startswith("exception: FileNotFoundError"), body
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


@wasm_only
async def test_no_network_process_thread_or_variable(box, monkeypatch):
    monkeypatch.setenv("CANARY", "secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for body, refusal in {
            "import socket; socket.socket().connect(('127.0.0.1', a))": "PermissionError",
            "import socket; socket.socket(type=socket.SOCK_DGRAM)": "PermissionError",
            "os.fork()": "AttributeError",
            "import subprocess; subprocess.run('true')": "does not support processes",
            "import threading; threading.Thread(target=int).start()": "can't start new thread",
            "import ctypes": "ModuleNotFoundError",
            "import msgspec": "ModuleNotFoundError",
        }.items():
            assert refusal in await failure(box, body, server.getsockname()[1])
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert await box.call("import os\ndef f(): return dict(os.environ)", "f") == {}


@pytest.mark.parametrize("name", ENDLESS)
async def test_endless_code_is_stopped_while_others_run(box, name):
    limits = {"timeout": 1} if name == "sleep" else {"cpu": 0.2}
    if (box.backend, name) == ("linux", "C loop"):
        limits = {"timeout": 1}  # its timer is a signal, which C code need not look at
    stopped = asyncio.create_task(failure(box, ENDLESS[name], **limits))
    assert await box.call("def f(): return 1", "f", timeout=60) == 1
    assert (await stopped).partition(":")[0] in (["timeout"] if "cpu" in limits else ["stalled"])


@wasm_only
async def test_a_guests_cpu_time_is_limited_in_all(box):
    with Guest(box, f"def f():\n    {ENDLESS['loop']}", cpu_seconds=0) as guest, pytest.raises(SandboxError) as raised:
        await guest.call("f", timeout=600)
    assert raised.value.kind == "died"


async def test_memory_and_output_are_limited(backend):
    async with Sandbox(backend, memory_mb=128, output_mb=1) as box:
        for body, refusal in {
            "bytes(256 << 20)": "memory",
            "[bytes(1 << 20) for _ in range(256)]": "memory",
            "print('x' * (2 << 20))": "output: printed",
            "return 'x' * (2 << 20)": "output: returned",
        }.items():
            assert (await failure(box, body)).startswith(refusal)
        assert await box.call("def f(): return len(bytes(64 << 20))", "f") == 64 << 20


@wasm_only
async def test_traps_and_forgeries_harm_nobody(box):
    for body, refusal in {
        "x = ()\n    for _ in range(10**6): x = (x,)\n    hash(x)": "died",
        "import select; select.select([], [], [], 10**6)": "died",
        "import wit_world; wit_world.leave('\\u20ac')": "output",
        """import wit_world; wit_world.leave('["stalled","x"]')""": "output",
    }.items():
        assert (await failure(box, body)).startswith(refusal), body
    assert await box.call("def f(): return 1", "f") == 1


async def test_cancelling_and_closing_leave_no_thread():
    before = guest_threads()
    async with Sandbox("wasm", processes=4) as box:
        sources = [f"def f():\n    {ENDLESS[name]}" for name in ("loop", "sleep") * 4]
        calls = [asyncio.create_task(box.call(source, "f", timeout=10**6)) for source in sources]
        await asyncio.sleep(0.3)
        calls[0].cancel()
        await asyncio.wait(calls[:1])
        threads = guest_threads() - before
    outcomes = await asyncio.gather(*calls[1:], return_exceptions=True)
    assert all(isinstance(outcome, SandboxError | Stopped) for outcome in outcomes)
    assert threads and await eventually(lambda: not threads & guest_threads())


async def test_chance_and_time_differ_between_guests(box):
    source = """
import os, random, time, uuid
def f(): return [random.random(), random.Random().random(), os.urandom(8), uuid.uuid4().hex, time.time(), os.getpid()]
"""
    first, second = [await box.call(source, "f", timeout=60) for _ in range(2)]
    assert all(one != other for one, other in zip(first, second, strict=True))


async def test_hash_seeds_change_what_holds_text_and_nothing_else(box):
    source = """
import copy, dataclasses, enum, pickle
Colour = enum.Enum('Colour', 'red green blue cyan pink grey')
Named = dataclasses.make_dataclass('Named', ['name'], frozen=True)
def f():
    letters, numbers = {c for c in 'abcdefgh'}, {(n, -n) for n in range(20)}
    varying = [
        list(letters), repr(letters), set(letters).pop(), list(dict.fromkeys(letters)), [*letters | {'z'}],
        [c for c in {'a', 'b', 'c', 'd', 'e'}], list(dict.fromkeys('abcdef').keys() - {'a'}), hash(('a', 1)),
        [c.name for c in set(Colour)], [n.name for n in set(map(Named, 'abcdef'))], list({(1, c) for c in 'abcdef'}),
    ]
    steady = [
        list(numbers), repr({3, 1}), repr(set()), repr(frozenset([1])), hash((1, 2)), type(letters) is set, letters,
        sorted(letters), pickle.loads(pickle.dumps(letters)), copy.deepcopy(letters),
        {frozenset('ab'): 1}[frozenset('ba')],
    ]
    return varying, steady
"""
    varying, steady = zip(*[await Guest(box, source, hash_seed=n).call("f", timeout=60) for n in range(5)], strict=True)
    assert [len(set(map(repr, values))) > 1 for values in zip(*varying, strict=True)] == [True] * 11
    assert all(values == steady[0] for values in steady)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@wasm_only
async def test_a_fork_of_the_host_can_stop_its_own_guests(box):
    async def stops():
        async with Sandbox("wasm") as own:
            return (await failure(own, ENDLESS["loop"], cpu=0.05)).startswith("timeout")

    def in_a_fork():
        if not (pid := os.fork()):
            try:
                os._exit(7 if asyncio.run(stops()) else 1)
            finally:
                os._exit(2)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    assert await asyncio.to_thread(in_a_fork) == 7

"""Where the kernel cannot lock a process down, untrusted source runs in WebAssembly or not at all."""

import errno
import json
import os
import struct
import subprocess
import sys
import types
from pathlib import Path

import pytest

from sparring.errors import InputError
from sparring.sandbox import Sandbox, SandboxUnavailable

HOST = """
import asyncio, ctypes, json, struct, sys
from sparring.sandbox import Sandbox, SandboxUnavailable

code = ctypes.create_string_buffer(bytes.fromhex(sys.argv[1]))
libc, long = ctypes.CDLL(None), ctypes.c_long
assert libc.prctl(38, long(1), long(0), long(0), long(0)) == 0
assert libc.prctl(22, long(2), struct.pack("HP", len(code) // 8, ctypes.addressof(code)), long(0), long(0)) == 0

async def entering():
    async with Sandbox(sys.argv[3]) as box:
        return await box.call(sys.argv[2], "f")

async def calling():
    box = Sandbox(sys.argv[3])
    try:
        return await box.call(sys.argv[2], "f")
    finally:
        box.close()

def outcome(use):
    try:
        return asyncio.run(use())
    except SandboxUnavailable as error:
        return str(error)

print(json.dumps([outcome(entering), outcome(calling)]))
"""

# Landlock does not govern chmod, and seccomp is what stops it. Without either, the answer "ran" tells.
UNTRUSTED = """
import contextlib, os
with contextlib.suppress(OSError):
    os.chmod({path!r}, 0o777)
def f(): return 'ran'
"""

_PRCTL = {"x86_64": 157, "aarch64": 167}[os.uname().machine]
_PR_SET_SECCOMP = 22


def _failing(number: int, error: int, first_argument: int | None = None) -> bytes:
    """A filter under which one system call fails."""
    argument = [] if first_argument is None else [(0x20, 0, 0, 16), (0x15, 0, 1, first_argument)]
    code = [(0x20, 0, 0, 0), (0x15, 0, len(argument) + 1, number), *argument]
    code += [(0x06, 0, 0, 0x50000 | error), (0x06, 0, 0, 0x7FFF0000)]
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in code)


def _outcomes(kernel: bytes, folder: Path, backend: str = "linux") -> list[str]:
    (witness := folder / "witness").touch(0o600)
    command = [sys.executable, "-c", HOST, kernel.hex(), UNTRUSTED.format(path=str(witness)), backend]
    outcomes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)
    assert witness.stat().st_mode & 0o777 == 0o600
    return outcomes


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        pytest.param(_failing(444, errno.ENOSYS), "no Landlock", id="Landlock not built"),
        pytest.param(_failing(444, errno.EOPNOTSUPP), "no Landlock", id="Landlock switched off"),
        pytest.param(_failing(446, errno.EPERM), "Landlock: Operation not permitted", id="Landlock not enforced"),
        pytest.param(_failing(_PRCTL, errno.EINVAL, _PR_SET_SECCOMP), "no seccomp", id="no seccomp"),
    ],
)
def test_refuses(kernel: bytes, cause: str, tmp_path: Path) -> None:
    entering, calling = _outcomes(kernel, tmp_path)
    assert entering == calling
    assert cause in calling
    assert "so none was run" in calling


def test_runs_under_a_filter_that_takes_nothing_needed(tmp_path: Path) -> None:
    assert _outcomes(_failing(4000, errno.ENOSYS), tmp_path) == ["ran", "ran"]


def test_auto_falls_back_to_wasm(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("SPARRING_SANDBOX", raising=False)
    assert _outcomes(_failing(446, errno.EPERM), tmp_path, "auto") == ["ran", "ran"]


async def test_with_neither_back_end_both_reasons_are_given(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("SPARRING_SANDBOX", raising=False)
    monkeypatch.setattr("sparring.sandbox.wasm.cache.TOOLS", ["no-such-tool"])
    with (
        monkeypatch.context() as patch,
        pytest.raises(SandboxUnavailable, match=r"Landlock.*no-such-tool.*pip install"),
    ):
        patch.setattr("sparring.sandbox.linux.sys", types.SimpleNamespace(platform="darwin"))
        await Sandbox().call("def f(): pass", "f")


def test_the_variable_decides_auto_and_nothing_else(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SPARRING_SANDBOX", "wasm")
    assert [Sandbox(name).backend for name in ("auto", "linux")] == ["wasm", "linux"]
    monkeypatch.setenv("SPARRING_SANDBOX", "none")
    with pytest.raises(InputError, match="'none' in SPARRING_SANDBOX"):
        Sandbox()


async def test_refuses_on_other_systems(monkeypatch: pytest.MonkeyPatch) -> None:
    with monkeypatch.context() as patch, pytest.raises(SandboxUnavailable, match="this system is darwin"):
        patch.setattr(sys, "platform", "darwin")
        await Sandbox("linux").call("def f(): pass", "f")

"""Nothing but the Linux back end needs Unix. macOS and Windows are simulated, by hiding what they lack."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import sparring
from sparring.content.packs import BUNDLED
from sparring.runner.verification import verify_run
from tests.support.command import write_config

UNIX_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios"}
WITHOUT_UNIX = f"""
import asyncio, os, signal, socket, subprocess, sys, types
from sparring.sandbox import linux

def refuse(*_): raise NotImplementedError

linux.sys = types.SimpleNamespace(platform="win32")
sys.modules.update(dict.fromkeys({sorted(UNIX_MODULES)}))
for module, names in {{
    os: "fork killpg geteuid getuid sched_getaffinity setsid O_PATH",
    signal: "SIGKILL SIGHUP SIGPIPE SIGPROF SIGUSR1 setitimer",
    socket: "AF_UNIX send_fds recv_fds",
}}.items():
    for name in names.split():
        delattr(module, name)
socket.socketpair = lambda *_, pair=socket.socketpair: pair(1)
subprocess.Popen.kill = subprocess.Popen.terminate
asyncio.SelectorEventLoop.add_signal_handler = refuse
from sparring.cli import main
main()
"""


def test_only_the_linux_back_end_imports_unix_modules_on_loading():
    root, found = Path(sparring.__file__).parent, set()
    for path in root.rglob("*.py"):
        if any(f" {name}" in (text := path.read_text(encoding="utf-8")) for name in UNIX_MODULES):
            for node in ast.parse(text).body:
                if isinstance(node, ast.Import | ast.ImportFrom):
                    names = {getattr(node, "module", None), *(alias.name for alias in node.names)}
                    found |= {path.relative_to(root).as_posix()} if names & UNIX_MODULES else set()
    assert found == {"sandbox/lockdown.py"}


async def test_a_duel_without_unix_is_verified_and_resumed_on_linux(tmp_path, monkeypatch, no_page):
    monkeypatch.delenv("SPARRING_SANDBOX", raising=False)
    pack = sorted(path for path in BUNDLED.iterdir() if (path / "env.py").exists())[0]
    config = {
        "models": {"policy": {"model": "baseline/policy"}, "blind": {"model": "baseline/blind"}},
        "duel": {"environments": str(pack), "seeds": 2, "check": False},
    }
    path, out = write_config(tmp_path / "duel.toml", config), tmp_path / "run"
    command = [sys.executable, "-c", WITHOUT_UNIX, "duel", path, "--out", out, "--json"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONUTF8": "0", "LC_ALL": "C"}, check=False
    )
    assert done.returncode == 0, done.stderr.decode()
    first = json.loads(done.stdout)
    assert first["sandbox"]["backend"] == "wasm"

    verification = await verify_run(out)
    assert verification.ok and verification.replayed
    resumed = (await sparring.arun("duel", path, out=out)).to_dict()
    assert resumed["calls"]["made"] == 0
    assert any("wasm with Python 3.14, then linux" in warning for warning in resumed["warnings"])

"""Runs Inspect AI, verifiers, Harbor and OpenEnv. Their requirements clash, so each has an environment of its own."""

import os
import subprocess
from pathlib import Path

from tests.real.conftest import need

PEERS = Path(os.environ.get("SPARRING_PEERS") or Path.home() / ".cache" / "sparring-tests" / "peers")
# Stops any look-up or connection beyond this machine before it is made, and notes it.
_GUARD = """\
import os, socket

def guarded(function, host_of):
    def call(*arguments, **options):
        if (host := host_of(*arguments, **options)) not in (None, "127.0.0.1", b"127.0.0.1", "localhost", "::1"):
            with open(os.path.join(os.environ["HOME"], "outside"), "a") as log:
                print(host, file=log)
            raise OSError("tests stay on loopback")
        return function(*arguments, **options)
    return call

socket.getaddrinfo = guarded(socket.getaddrinfo, lambda host, *_, **__: host)
socket.socket.connect = guarded(socket.socket.connect, lambda _, to: to[0] if isinstance(to, tuple) else None)
"""


def peer(name, program, *arguments, home):
    """Run a peer's program in an empty home, with no key but a dummy. It must succeed, and stay on loopback."""
    path = PEERS / name / "bin" / program
    need(path.exists(), f"an environment with {name} at {PEERS / name}, or under $SPARRING_PEERS")
    (home / "guard").mkdir(parents=True, exist_ok=True)
    (home / "guard" / "sitecustomize.py").write_text(_GUARD)
    variables = {"HOME": home, "PATH": os.environ["PATH"], "PYTHONPATH": home / "guard", "LOCAL_API_KEY": "dummy"}
    variables |= {"PRIME_RUNS_MODE": "disabled", "HF_HUB_OFFLINE": "1", "DO_NOT_TRACK": "1"}
    variables |= {"HARBOR_TELEMETRY": "0", "GRADIO_ANALYTICS_ENABLED": "False"}
    done = subprocess.run(
        [path, *map(str, arguments)], env=variables, cwd=home, capture_output=True, text=True, timeout=600, check=False
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert not (home / "outside").exists(), (home / "outside").read_text()
    return done

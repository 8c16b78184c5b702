"""Ray nodes on this machine. Ray looks for cloud addresses, so it starts only where there is nothing but loopback."""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

ADDRESS = "127.0.0.1:6399"
_TOKEN = secrets.token_hex(32)
_OWN_PROCESSES = ["--pid", "--fork", "--mount-proc", "--kill-child"]  # all of them end with the first


def isolation():
    """The start of a command that runs in its own network and process namespaces, or None if none can be made."""
    if not (shutil.which("unshare") and shutil.which("ip")):
        return None
    prefix = ["unshare", *(["--map-root-user"] if os.geteuid() else []), "--net", *_OWN_PROCESSES]
    prefix += ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]
    return None if subprocess.run([*prefix, "true"], capture_output=True).returncode else prefix


class Node:
    """Any node but the head has its own process namespace, so that `kill` ends all of it at once.

    With `core`, all its processes are held to that one.
    """

    def __init__(self, folder, head=False, cpus=1, core=None):
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
        os.environ.update(
            RAY_ADDRESS=ADDRESS, RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=_TOKEN
        )
        command = [Path(sys.executable).with_name("ray"), "start", "--block", "--disable-usage-stats"]
        command += [f"--num-cpus={cpus}", "--node-ip-address=127.0.0.1", f"--object-store-memory={80 * 2**20}"]
        if head:
            command += ["--head", "--port=6399", "--include-dashboard=false", f"--temp-dir={folder}"]
        else:
            ports = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
            command = ["unshare", *_OWN_PROCESSES, *command, f"--address={ADDRESS}", *ports]
        command = command if core is None else ["taskset", "--cpu-list", str(core), *command]
        self.log = Path(folder, f"node-{time.monotonic_ns()}.log")
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"PYTHONUNBUFFERED": "1"})
        while "Ray runtime started" not in self.log.read_text():
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.1)

    def kill(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()


def clients_of(port):
    """The process namespaces of the Ray workers that are connected to a port."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    sockets = {f"socket:[{row[9]}]" for row in rows if int(row[2].partition(":")[2], 16) == port}
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_worker = (process / "cmdline").read_bytes().startswith(b"ray::")
            if is_worker and any(str(fd.readlink()) in sockets for fd in (process / "fd").iterdir()):
                found.add(str((process / "ns/pid").readlink()))
    return found

"""The warm helper: a clean interpreter that forks one locked-down child for each guest.

It starts with an empty environment and never sees untrusted source, which goes straight to the child.
"""

import contextlib
import json
import os
import select
import signal
import socket
from typing import NoReturn

from sparring.sandbox import guest, wire
from sparring.sandbox.lockdown import Lockdown
from sparring.sandbox.warmup import warm_up

_REAP_SECONDS = 0.05


def main(control_fd: int) -> None:
    """Obey `[id, limits]` with a socket attached (start a child) and `[id, null]` (end it)."""
    control = socket.socket(fileno=control_fd)
    os.environ.clear()
    os.chdir("/")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the host ignores it, children could not be waited for
    try:
        lockdown = Lockdown()
    except OSError as error:
        control.send(str(error).encode())
        return
    with contextlib.suppress(OSError):  # a child that wakes should not take the core from the host that woke it
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    server = guest.Server()
    warm_up()
    control.send(b"ready")
    children: dict[int, int] = {}
    ended: list[int] = []
    me = os.getpid()
    while True:
        message, fds, _, _ = socket.recv_fds(control, 256, 1)
        if not message:
            break
        child, limits = json.loads(message)
        if fds:
            with contextlib.suppress(OSError):  # the host sees the socket close
                children[child] = os.fork() or _become_guest(control, lockdown, server, me, fds[0], limits)
            os.close(fds[0])
        elif child in children:
            ended.append(children.pop(child))
            os.kill(ended[-1], signal.SIGKILL)
        _reap(ended, control)
    for pid in [*children.values(), *ended]:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _reap(ended: list[int], control: socket.socket) -> None:
    """Collect killed children until the next order comes. Waiting for each would hold up the next fork."""
    while ended:
        ended[:] = [pid for pid in ended if not os.waitpid(pid, os.WNOHANG)[0]]
        if ended and select.select([control], [], [], _REAP_SECONDS)[0]:
            return


def _become_guest(
    control: socket.socket, lockdown: Lockdown, server: guest.Server, helper: int, channel: int, limits: list[int]
) -> NoReturn:
    try:
        control.close()
        server.channel = channel
        memory, cpu, server.output_bytes = limits
        try:
            lockdown.apply(helper, memory, cpu)
        except (OSError, ValueError) as error:
            server.send(wire.encode(["refused", str(error)]))
        else:
            server.serve()
    finally:
        os._exit(1)

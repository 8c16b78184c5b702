"""The warm helper: a clean interpreter that forks one locked-down child for each guest.

It starts with an empty environment and never sees untrusted source, which goes straight to the child.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import struct
from typing import NoReturn

from sparring.sandbox import guest, wire
from sparring.sandbox.lockdown import Lockdown
from sparring.sandbox.warmup import warm_up

_REAP_SECONDS, _REHEARSALS = 0.05, 20
_FD = struct.Struct("i")


def main(control_fd: int, program: str) -> None:
    """Obey orders. One with a socket attached starts a child, which has `program` loaded. One without ends it."""
    control = socket.socket(fileno=control_fd)
    os.environ.clear()
    os.chdir("/")
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the host ignores it, children could not be waited for
    with contextlib.suppress(OSError):  # a child that wakes should not take the core from the host that woke it
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    server = guest.Server()
    warm_up()
    try:
        lockdown = Lockdown()
    except OSError as error:
        control.send(str(error).encode())
        return
    if program:
        _preload(server, program)
    control.send(b"ready")
    children: dict[int, int] = {}
    ended: list[int] = []
    while True:
        order, attached, _, _ = control.recvmsg(wire.ORDER.size, socket.CMSG_LEN(_FD.size))
        if not order:
            break
        child, memory, cpu, server.output_bytes = wire.ORDER.unpack(order)
        if attached:
            (server.channel,) = _FD.unpack(attached[0][2])
            with contextlib.suppress(OSError):  # the host sees the socket close
                children[child] = os.fork() or _become_guest(control_fd, lockdown, server, memory, cpu)
            os.close(server.channel)
        elif child in children:
            ended.append(children.pop(child))
            os.kill(ended[-1], signal.SIGKILL)
        if ended:
            _reap(ended, control)
    for pid in [*children.values(), *ended]:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def _preload(server: guest.Server, program: str) -> None:
    """Load a program and serve some calls. Python caches what it looks up, which would cost each child many pages."""
    rehearsal = ["call", ["rehearse", b"", {"": 0}], 60.0]  # the arguments warm up the reading of tagged data
    for order in [["load", [program, b""], 60.0], *[rehearsal] * _REHEARSALS]:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, theirs:
            ours.send(wire.encode(order))
            ours.shutdown(socket.SHUT_WR)
            server.channel = theirs.fileno()
            server.serve()
    gc.freeze()


def _reap(ended: list[int], control: socket.socket) -> None:
    """Collect killed children until the next order comes. Waiting for each would hold up the next fork."""
    while ended:
        ended[:] = [pid for pid in ended if not os.waitpid(pid, os.WNOHANG)[0]]
        if ended and select.select([control], [], [], _REAP_SECONDS)[0]:
            return


def _become_guest(control_fd: int, lockdown: Lockdown, server: guest.Server, memory: int, cpu: int) -> NoReturn:
    try:
        os.close(control_fd)
        try:
            lockdown.apply(memory, cpu)
        except (OSError, ValueError) as error:
            server.send(wire.encode(["refused", str(error)]))
        else:
            server.serve()
    finally:
        os._exit(1)

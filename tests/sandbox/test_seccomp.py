"""The system call filter of each architecture, run by a small BPF interpreter."""

import errno
import os
import re
import struct
from functools import cache
from pathlib import Path

import pytest

from sparring.sandbox import seccomp

ALLOW, KILL, DENY = 0x7FFF0000, 0x80000000, 0x50000 | errno.EPERM
AUDIT = {"x86_64": 62 | 0xC0000000, "aarch64": 183 | 0xC0000000}  # the ELF machine, 64-bit, little-endian
HEADERS = {
    "x86_64": ["x86_64-linux-gnu/asm/unistd_64.h", "asm/unistd_64.h" if os.uname().machine == "x86_64" else "none"],
    "aarch64": ["asm-generic/unistd.h"],
}
DANGEROUS = """
socket socketpair connect bind sendto sendmsg clone clone3 fork vfork execve execveat kill tkill tgkill
rt_sigqueueinfo pidfd_open pidfd_send_signal ptrace process_vm_readv process_vm_writev prctl setrlimit openat2 creat
truncate ftruncate unlink unlinkat rename renameat2 chmod fchmod fchmodat fchownat utimensat setxattr mkdirat mount
unshare setns io_uring_setup bpf perf_event_open userfaultfd memfd_create shmget keyctl flock
"""

pytestmark = pytest.mark.parametrize("machine", AUDIT)


@cache
def _code(machine: str) -> list[tuple[int, ...]]:
    return list(struct.iter_unpack("<HBBI", seccomp.program(machine)))


def _verdict(machine: str, number: int, *arguments: int, audit: int | None = None) -> int:
    data = struct.pack("<IIQ6Q", number, audit or AUDIT[machine], 0, *arguments, *[0] * (6 - len(arguments)))
    at = accumulator = 0
    while True:
        operation, if_true, if_false, operand = _code(machine)[at]
        at += 1
        if operation == 0x06:
            return operand
        if operation == 0x20:
            (accumulator,) = struct.unpack_from("<I", data, operand)
        else:
            holds = {0x15: accumulator == operand, 0x35: accumulator >= operand, 0x45: accumulator & operand}
            at += if_true if holds[operation] else if_false


def _listed(machine: str) -> dict[str, int]:
    column = ["x86_64", "aarch64"].index(machine)
    return {name: numbers[column] for name, numbers in seccomp.CALLS.items() if numbers[column] is not None}


def _in_headers(machine: str) -> dict[str, int]:
    for path in (Path("/usr/include", name) for name in HEADERS[machine]):
        if path.exists():
            found = re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", path.read_text(encoding="utf-8"))
            return {"newfstatat" if name == "fstatat" else name: int(number) for name, number in found}
    pytest.skip(f"the kernel headers for {machine} are not installed")


def test_numbers_match_the_kernel_headers(machine: str) -> None:
    numbers = _in_headers(machine)
    assert _listed(machine).items() <= numbers.items()


def test_dangerous_calls_are_denied(machine: str) -> None:
    numbers = _in_headers(machine)
    verdicts = [_verdict(machine, numbers[name]) for name in DANGEROUS.split() if name in numbers]
    assert len(verdicts) > 40
    assert set(verdicts) == {DENY}


def test_only_listed_calls_pass(machine: str) -> None:
    listed = _listed(machine)
    numbers = [*range(1024), *(number | 0x40000000 for number in listed.values()), 2**32 - 1]  # x32 too
    passing = {number for number in numbers if _verdict(machine, number) == ALLOW}
    assert passing == {number for name, number in listed.items() if name not in ("fcntl", "futex", "ioctl", "madvise")}


def test_another_calling_convention_kills(machine: str) -> None:
    others = {*AUDIT.values(), 0x40000003, 0x40000028} - {AUDIT[machine]}  # with i386 and 32-bit Arm
    assert {_verdict(machine, _listed(machine)["read"], audit=audit) for audit in others} == {KILL}


def test_files_open_only_for_reading(machine: str) -> None:
    listed = _listed(machine)
    refused = [os.O_WRONLY, os.O_RDWR, os.O_CREAT, os.O_TRUNC, os.O_APPEND, os.O_PATH, os.O_TMPFILE]
    for name in {"open", "openat"} & listed.keys():
        before = [0] if name == "open" else [0, 0]
        assert _verdict(machine, listed[name], *before, os.O_CLOEXEC | os.O_DIRECTORY | os.O_NONBLOCK) == ALLOW
        assert {_verdict(machine, listed[name], *before, flag | os.O_CLOEXEC) for flag in refused} == {DENY}


@pytest.mark.parametrize(
    ("name", "allowed", "denied"),
    [
        ("fcntl", [(0, 1), (0, 2), (0, 3)], [(0, 0), (0, 4), (0, 6), (0, 8), (0, 15), (0, 1024), (0, 2**32 + 8)]),
        ("madvise", [(0, 0, 4), (0, 0, 8)], [(0, 0, 9), (0, 0, 12), (0, 0, 100)]),
        ("mmap", [(0, 0, 3, 0x22), (0, 0, 5, 0x812)], [(0, 0, 3, 0x21), (0, 0, 1, 3), (0, 0, 3, 0x40022)]),
        ("futex", [(0, 128), (0, 129), (0, 137), (0, 393)], [(0, 0), (0, 1), (0, 9), (0, 134), (0, 140)]),
        ("prlimit64", [(0, 9, 0, 8)], [(1, 9, 0, 8), (0, 9, 8, 0), (0, 9, 2**32, 0)]),
    ],
)
def test_arguments(machine: str, name: str, allowed: list[tuple[int, ...]], denied: list[tuple[int, ...]]) -> None:
    number = _listed(machine)[name]
    assert {_verdict(machine, number, *arguments) for arguments in allowed} == {ALLOW}
    assert {_verdict(machine, number, *arguments) for arguments in denied} == {DENY}


def test_no_ioctl(machine: str) -> None:
    assert _verdict(machine, _listed(machine)["ioctl"], 0, 0x5412) == 0x50000 | errno.ENOTTY

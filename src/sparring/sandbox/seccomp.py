"""The system calls that a guest may make, as a classic BPF program. Every other call fails with EPERM."""

import errno
import struct

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# name: (x86-64, arm64). None: that architecture has no such call.
CALLS: dict[str, tuple[int, int | None]] = {
    "read": (0, 63),
    "write": (1, 64),
    "mmap": (9, 222),
    "munmap": (11, 215),
    "setitimer": (38, 103),
    "getitimer": (36, 102),
    "alarm": (37, None),
    "brk": (12, 214),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    "open": (2, None),
    "openat": (257, 56),
    "close": (3, 57),
    "readv": (19, 65),
    "writev": (20, 66),
    "pread64": (17, 67),
    "lseek": (8, 62),
    "stat": (4, None),
    "fstat": (5, 80),
    "lstat": (6, None),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "getdents64": (217, 61),
    "getcwd": (79, 17),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "futex": (202, 98),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "nanosleep": (35, 101),
    "gettimeofday": (96, 169),
    "time": (201, None),
    "times": (100, 153),
    "getrusage": (98, 165),
    "prlimit64": (302, 261),
    "getrandom": (318, 278),
    "getpid": (39, 172),
    "gettid": (186, 178),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "uname": (63, 160),
    "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123),
    "exit": (60, 93),
    "exit_group": (231, 94),
}

_LOAD, _EQUAL, _AT_LEAST, _ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x00050000
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
# O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_PATH, O_TMPFILE. Early Landlock lets O_TRUNC through.
_MORE_THAN_READING = 0o3 | 0o100 | 0o1000 | 0o2000 | 0o10000000 | 0o20000000
# MAP_SHARED, MAP_HUGETLB. Shared pages outlive their mapping, and so escape the limit on address space.
_MORE_THAN_PRIVATE = 0x1 | 0x40000
# FUTEX_WAIT, FUTEX_WAKE and FUTEX_WAIT_BITSET on either clock, all private. Others reach other processes.
_PRIVATE_FUTEX = (128, 129, 137, 393)

Instruction = tuple[int, int, int, int]
_allow: Instruction = (_RETURN, 0, 0, _ALLOW)
_deny: Instruction = (_RETURN, 0, 0, _ERRNO | errno.EPERM)


def _argument(index: int, high: bool = False) -> Instruction:
    return _LOAD, 0, 0, _ARGUMENTS + 8 * index + 4 * high


def _without(index: int, bits: int) -> list[Instruction]:
    return [_argument(index), (_ANY_BIT, 1, 0, bits), _allow, _deny]


def _one_of(index: int, *values: int) -> list[Instruction]:
    tests = [(_EQUAL, len(values) - at, 0, value) for at, value in enumerate(values)]
    return [_argument(index), *tests, _deny, _allow]


def _zero(index: int, high: bool = False) -> list[Instruction]:
    return [_argument(index, high), (_EQUAL, 1, 0, 0), _deny]


_CONDITIONS: dict[str, list[Instruction]] = {
    "open": _without(1, _MORE_THAN_READING),
    "openat": _without(2, _MORE_THAN_READING),
    "mmap": _without(3, _MORE_THAN_PRIVATE),
    "futex": _one_of(1, *_PRIVATE_FUTEX),
    "fcntl": _one_of(1, 1, 2, 3),  # F_GETFD, F_SETFD, F_GETFL; F_SETOWN would signal other processes
    "madvise": _one_of(2, 4, 8),  # MADV_DONTNEED, MADV_FREE
    "prlimit64": [*_zero(0), *_zero(2), *_zero(2, high=True), _allow],  # reading its own limits
    "ioctl": [(_RETURN, 0, 0, _ERRNO | errno.ENOTTY)],  # the answer that Python's file objects expect
}


def _search(calls: list[tuple[int, str]]) -> list[Instruction]:
    """A binary search of sorted calls. To install a filter, the kernel runs it on every number that there is."""
    if len(calls) == 1:
        ((number, name),) = calls
        return [(_EQUAL, 1, 0, number), _deny, *_CONDITIONS.get(name, [_allow])]
    middle = len(calls) // 2
    lower = _search(calls[:middle])
    return [(_AT_LEAST, len(lower), 0, calls[middle][0]), *lower, *_search(calls[middle:])]


def program(machine: str) -> bytes:
    """The filter for one architecture. A call made through another one's convention kills the process."""
    column = list(ARCHITECTURES).index(machine)
    calls = sorted((number, name) for name, numbers in CALLS.items() if (number := numbers[column]) is not None)
    code: list[Instruction] = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_EQUAL, 1, 0, ARCHITECTURES[machine]),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _NUMBER),
        *_search(calls),
    ]
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in code)

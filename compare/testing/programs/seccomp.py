"""Linux's way to be asked before a process connects or sends to an address: seccomp_unotify(2).

A filter belongs to the thread that installs it, and to every process which that thread starts.
"""

import contextlib
import ctypes
import errno
import fcntl
import functools
import os
import platform
import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class _Numbers(NamedTuple):
    architecture: int
    seccomp: int
    connect: int
    sendto: int
    sendmsg: int
    sendmmsg: int


_NUMBERS = {
    "x86_64": _Numbers(0xC000003E, 317, 42, 44, 46, 307),
    "aarch64": _Numbers(0xC00000B7, 277, 203, 206, 211, 269),
}
_IO_URING_SETUP = 425
_LOAD, _IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_FILTER, _SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 1, 4, 8, 32
_RECEIVE, _SEND, _IS_VALID = 0xC0502100, 0xC0182101, 0x80082102
_SET_SUBREAPER, _NO_NEW_PRIVILEGES = 36, 38
_HAND_OVER = 0x1E14
"""Flags of `sendmsg` that no client combines: DONTROUTE, PROBE, FIN, SYN, CONFIRM and RST."""
_QUESTION, _MESSAGE_SIZE = struct.Struct("QIIiIQ6Q"), 64


@functools.cache
def is_available() -> bool:
    release = [int(number) for number in re.findall(r"\d+", platform.release())[:2]]
    if platform.system() != "Linux" or platform.machine() not in _NUMBERS or release < [5, 5]:
        return False
    if _ptrace_scope() > (1 if os.geteuid() else 2):
        return False
    with ThreadPoolExecutor(1) as thread, contextlib.suppress(OSError):
        os.close(thread.submit(install).result())
        return True
    return False


def install(*, forking: bool = False) -> int:
    """Filter this thread for good. Returns the descriptor on which the questions come.

    With `forking`, the filter lets `hand_over` pass, which nobody could answer yet.
    """
    numbers, libc = _NUMBERS[platform.machine()], ctypes.CDLL(None, use_errno=True)
    handing_over = [
        (_LOAD, 0, 0, 0),
        (_IF_EQUAL, 0, 3, numbers.sendmsg),
        (_LOAD, 0, 0, 32),
        (_IF_EQUAL, 0, 1, _HAND_OVER),
        (_RETURN, 0, 0, _ALLOW),
    ]
    steps = [
        *(handing_over if forking else ()),
        (_LOAD, 0, 0, 4),
        (_IF_EQUAL, 0, 10, numbers.architecture),
        (_LOAD, 0, 0, 0),
        (_IF_EQUAL, 10, 0, _IO_URING_SETUP),  # It connects with no system call to ask about.
        (_IF_EQUAL, 8, 0, numbers.connect),
        (_IF_EQUAL, 7, 0, numbers.sendmsg),
        (_IF_EQUAL, 6, 0, numbers.sendmmsg),
        (_IF_EQUAL, 0, 4, numbers.sendto),
        (_LOAD, 0, 0, 48),  # A plain `send` is a `sendto` whose address, in two halves, is null.
        (_IF_EQUAL, 0, 3, 0),
        (_LOAD, 0, 0, 52),
        (_IF_EQUAL, 0, 1, 0),
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _ASK),
        (_RETURN, 0, 0, _FAIL | errno.ENOSYS),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    on = [ctypes.c_ulong(number) for number in (1, 0, 0, 0)]
    libc.prctl(_NO_NEW_PRIVILEGES, *on)
    if not forking and _ptrace_scope() == 1 and os.geteuid():
        libc.prctl(_SET_SUBREAPER, *on)  # Only descendants can be read, so orphans must stay ours.
    for newer in (_WAIT_KILLABLE, 0):
        call = map(
            ctypes.c_long, (numbers.seccomp, _SET_FILTER, _NEW_LISTENER | _SPEC_ALLOW | newer)
        )
        if (listener := libc.syscall(*call, program)) >= 0:
            return int(listener)
    raise OSError(ctypes.get_errno(), "the system refuses a seccomp filter")


def hand_over(runner: socket.socket, message: bytes) -> None:
    """Filter a fork, and send the runner the descriptor on which its questions come."""
    listener = install(forking=True)
    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))
    runner.sendmsg([message], [rights], _HAND_OVER)
    os.close(listener)


@dataclass
class SystemCall:
    """A system call that waits for our answer."""

    listener: int
    id: int
    thread: int
    call: int
    arguments: list[int]

    @classmethod
    def receive(cls, listener: int) -> "SystemCall":
        fcntl.ioctl(listener, _RECEIVE, raw := bytearray(_QUESTION.size))
        number, thread, _, call, _, _, *arguments = _QUESTION.unpack(raw)
        return cls(listener, number, thread, call, arguments)

    def addresses(self) -> list[tuple[int, bytes]]:
        """Where each socket address of the call lies in the caller's memory, and its bytes."""
        numbers, given = _NUMBERS[platform.machine()], self.arguments
        with Path(f"/proc/{self.thread}/mem").open("rb", buffering=0) as memory:
            read = functools.partial(os.pread, memory.fileno())
            if self.call in (numbers.connect, numbers.sendto):
                places = [given[1:3] if self.call == numbers.connect else given[4:6]]
            else:
                count = min(given[2] & 0xFFFFFFFF, 1024) if self.call == numbers.sendmmsg else 1
                heads = (read(12, given[1] + index * _MESSAGE_SIZE) for index in range(count))
                places = [list(struct.unpack("QI", head)) for head in heads]
            return [(at, read(min(size & 0xFFFF, 128), at)) for at, size in places if at]

    def overwrite(self, at: int, address: bytes) -> None:
        with Path(f"/proc/{self.thread}/mem").open("r+b", buffering=0) as memory:
            fcntl.ioctl(self.listener, _IS_VALID, struct.pack("Q", self.id))
            os.pwrite(memory.fileno(), address, at)

    def answer(self, error: int) -> None:
        """With 0, the call goes ahead."""
        fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", self.id, 0, -error, not error))


def _ptrace_scope() -> int:
    with contextlib.suppress(OSError):
        return int(Path("/proc/sys/kernel/yama/ptrace_scope").read_text())
    return 0

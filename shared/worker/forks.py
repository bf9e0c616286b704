"""What every warm parent does: fork a child for each request, and report how it ended.

Its standard input is a socket to the runner. Each packet on it is one JSON object.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

_MAX_PACKET = 1 << 16


class Forks:
    def __init__(self) -> None:
        self._control = socket.socket(fileno=os.dup(0))
        self._held = os.dup(0)
        """Open until the very exit, so that the runner sees the true exit code."""
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), 0)
        self._children: dict[int, int] = {}
        """The runner's number for each, by process id."""

    def _forked(self, pid: int) -> None:
        """Called in the parent, before the runner hears of the child."""

    def _ended(self, pid: int) -> None:
        """Called while the id is still the child's."""

    def _serve(self, warm: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        """Returns in each child, with the request that made it."""
        woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        handler = signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wake)
        while True:
            ready = select.select([self._control.fileno(), woken], [], [])[0]
            if woken in ready:
                os.read(woken, _MAX_PACKET)
                self._reap()
                continue
            request, descriptors = self._receive()
            if request["op"] == "warm":
                with self._ending_with_the_runner():
                    spoiler = warm(json.loads(Path(request["file"]).read_bytes()))
                gc.freeze()  # A collection in a child would copy every page that it looks at.
                self._send(id=request["id"], result=spoiler)
            elif pid := os.fork():
                self._forked(pid)
                self._children[pid] = request["id"]
                _close(*descriptors)
                self._send(id=request["id"], result=pid)
            else:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, handler)
                for number, descriptor in enumerate(descriptors[:3]):
                    os.dup2(descriptor, number)
                _close(self._control.detach(), self._held, woken, wake, *descriptors[:3])
                return request | {"more": descriptors[3:]}

    def _reap(self) -> None:
        for pid in list(self._children):
            if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                self._ended(pid)  # Before the wait, which frees the id for other processes.
                code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                self._send(ended=self._children.pop(pid), code=code)

    def _receive(self) -> tuple[dict[str, Any], list[int]]:
        try:
            packet, descriptors, *_ = socket.recv_fds(self._control, _MAX_PACKET, 8)
        except ConnectionError:
            self._end()
        if not packet:
            self._end()
        return json.loads(packet), descriptors

    def _send(self, **message: object) -> None:
        try:
            self._control.send(json.dumps(message).encode())
        except ConnectionError:
            self._end()

    def _end(self) -> NoReturn:
        for pid in self._children:
            kill_group(pid)
        for pid in self._children:
            os.waitpid(pid, 0)
        kill_group(os.getpgrp())
        sys.exit()

    @contextlib.contextmanager
    def _ending_with_the_runner(self) -> Iterator[None]:
        """An import may never return. The thread that watches meanwhile is gone before a fork."""
        stopped, stop = os.pipe()

        def watch() -> None:
            poll = select.poll()
            poll.register(self._control, select.POLLRDHUP)
            poll.register(stopped, select.POLLIN)
            if stopped not in dict(poll.poll()):
                self._end()

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            os.write(stop, b".")
            thread.join()
            _close(stopped, stop)
            # `join` returns a moment before the system has ended the thread.
            while Path(f"/proc/self/task/{thread.native_id}").exists():
                os.sched_yield()


def kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)

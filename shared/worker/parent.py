"""A warm parent: imports an impl once, then forks a worker for each request. It runs no turn.

Its standard input is a socket to the runner. Each packet on it is one JSON object.
"""

import asyncio
import contextlib
import gc
import json
import os
import random
import select
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from . import service
from .hazards import Baseline, has_children
from .monitor import Monitor
from .pipe import Pipe
from .warmup import Observer, Warmup

_MAX_PACKET = 1 << 16


class ForkServer:
    def __init__(self, folder: Path, layers: list[str]) -> None:
        self._folder, self._layers = folder, layers
        self._control = socket.socket(fileno=os.dup(0))
        self._held = os.dup(0)
        """Open until the very exit, so that the runner sees the true exit code."""
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), 0)
        self._children: dict[int, int] = {}
        """The runner's number for each, by process id."""
        self._notices: list[tuple[str, str]] = []
        self._randoms: list[random.Random] = []
        # A path that a framework keeps from its import goes through this descriptor, which each
        # child points at its own folders.
        self._scratch = str(Path.cwd().parent)
        self._scratch_fd = os.open(self._scratch, os.O_RDONLY)
        self._alias = f"/proc/self/fd/{self._scratch_fd}"
        _replace_in_environment(self._scratch, self._alias)
        self._monitor = Monitor(lambda what, detail: self._notices.append((what, detail)))

    def run(self) -> None:
        """Returns only in a child, which then exits as any program does."""
        baseline = Baseline()
        with self._ending_with_the_runner():
            agent_class, loaded = service.load(self._folder, self._layers)
        hazard = "it starts a process" if has_children() else baseline.hazard()
        self._send(**loaded, hazard=hazard)
        if agent_class is None or hazard:
            self._end()
        request = self._serve(Warmup(lambda: len(self._notices)))
        pipe = self._become_worker(request["scratch"])
        observer = Observer(self._folder, pipe, models=request["watch_models"])
        if request["layers"] != self._layers:
            agent_class, loaded = service.load(self._folder, request["layers"])
        pipe.send(**loaded)
        if agent_class:
            asyncio.run(service.Service(pipe, self._monitor, agent_class, observer.report).serve())

    def _serve(self, warmup: Warmup) -> dict[str, Any]:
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
                    spoiler = warmup.follow(json.loads(Path(request["file"]).read_bytes()))
                self._randoms += [o for o in gc.get_objects() if type(o) is random.Random]
                gc.freeze()  # A collection in a child would copy every page that it looks at.
                self._send(id=request["id"], result=spoiler)
            elif pid := os.fork():
                with contextlib.suppress(OSError):  # Both set it, so it is set before any kill.
                    os.setpgid(pid, pid)
                self._children[pid] = request["id"]
                _close(*descriptors)
                self._send(id=request["id"], result=pid)
            else:
                os.setpgid(0, 0)
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, handler)
                for number, descriptor in enumerate(descriptors):
                    os.dup2(descriptor, number)
                _close(self._control.detach(), self._held, woken, wake, *descriptors)
                return request

    def _become_worker(self, scratch: str) -> Pipe:
        own = os.open(scratch, os.O_RDONLY)
        os.dup2(own, self._scratch_fd, inheritable=False)
        os.close(own)
        _replace_in_environment(self._alias, scratch)
        if (cwd := str(Path.cwd())).startswith(self._scratch):
            os.chdir(cwd.replace(self._scratch, scratch))
        tempfile.tempdir = None
        for generator in self._randoms:  # Python seeds only the global one again.
            generator.seed()
        pipe = Pipe()

        def report(what: str, detail: str) -> None:
            pipe.send(notice=what, detail=detail.replace(self._alias, scratch))

        for what, detail in self._notices:
            report(what, detail.replace(self._scratch, scratch))
        self._monitor.report_to(report)
        return pipe

    def _reap(self) -> None:
        for pid in list(self._children):
            if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                _kill_group(pid)  # Before the wait, which frees the id for other processes.
                code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                self._send(ended=self._children.pop(pid), code=code)

    def _receive(self) -> tuple[dict[str, Any], list[int]]:
        try:
            packet, descriptors, *_ = socket.recv_fds(self._control, _MAX_PACKET, 3)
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
            _kill_group(pid)
        for pid in self._children:
            os.waitpid(pid, 0)
        _kill_group(os.getpid())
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


def _replace_in_environment(old: str, new: str) -> None:
    os.environ.update({k: v.replace(old, new) for k, v in os.environ.items() if old in v})


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)

"""The runner's end of one warm parent, and of the processes that it forks."""

import asyncio
import contextlib
import itertools
import json
import os
import shutil
import signal
import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare.core.processes.watchdog import Stalled, Watchdog
from compare.lab.hosting.launch import MAX_LINE, START_PATIENCE_S, Launch, death, new_scratch
from compare.lab.hosting.warmup_plans import WarmupPlan

_MAX_PACKET = 1 << 16
_WATCH_MODELS_EVERY = 8
"""Looking through the models costs a child some milliseconds, so after the first few, few do."""


class ParentGone(Exception):
    """It died or hung. The message says so as it would of a worker."""


@dataclass
class ForkedProcess:
    """As much of `asyncio.subprocess.Process` as a worker uses."""

    pid: int
    stdin: asyncio.WriteTransport
    stdout: asyncio.StreamReader
    parent: "WarmParent"
    ended: "asyncio.Future[int]"
    reading: asyncio.ReadTransport

    async def wait(self) -> int:
        try:
            return await asyncio.shield(self.ended)
        finally:
            self.reading.close()
            if not self.stdin.is_closing():
                self.stdin.abort()


class WarmParent:
    def __init__(self, launch: Launch, plan: WarmupPlan, on_idle: Callable[[], None]) -> None:
        self.launch, self.plan = launch, plan
        self.scratch = new_scratch()
        self.load_error = ""
        self.hazard = ""
        """Why no worker may be forked from it, if none may."""
        self._on_idle = on_idle
        self._process: asyncio.subprocess.Process | None = None
        self._listener: asyncio.Task[None] | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._children: dict[int, asyncio.Future[int]] = {}
        self._followed = -1
        self._forks = 0

    @property
    def alive(self) -> bool:
        return self._listener is not None and not self._listener.done()

    @property
    def idle(self) -> bool:
        return not self._children

    async def start(self, settings: dict[str, str]) -> None:
        """Sets `load_error` or `hazard` if it cannot serve."""
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        with theirs:
            settings = settings | {"COMPARE_PARENT": "1"}
            self._process = await self.launch.spawn(self.scratch, settings, theirs.fileno())
        self._listener = asyncio.create_task(self._listen(self._process))
        try:
            loaded = await self._reply(0)
            self.load_error, self.hazard = loaded.get("error", ""), loaded["hazard"] or ""
        except ParentGone as gone:
            self.load_error = str(gone)

    async def warm_up(self) -> bool:
        """Catch up with the plan. False if that has spoilt it; the plan then avoids the cause."""
        if self._followed == self.plan.revision:
            return True
        self._followed, file = self.plan.revision, self.scratch / "warmup.json"
        file.write_text(json.dumps(self.plan.steps()))
        reply = await self._reply(self._send(next(self._ids), op="warm", file=str(file)))
        if spoiler := reply["result"]:
            self.plan.rule_out(spoiler)
        return not spoiler

    async def fork(self, scratch: Path, layers: Sequence[str]) -> ForkedProcess:
        """`layers` are its own, and any more that the child is to import."""
        loop, number = asyncio.get_running_loop(), next(self._ids)
        if not (scratch / "home").exists():  # A worker starts with what the import wrote.
            for name in ("home", "cwd", "tmp"):
                shutil.copytree(self.scratch / name, scratch / name, symlinks=True)
        watch = self._forks < _WATCH_MODELS_EVERY or self._forks % _WATCH_MODELS_EVERY == 0
        self._forks += 1
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        # If this fails or is cancelled, the child sees its pipe close and exits.
        with contextlib.ExitStack() as undo:
            out = undo.enter_context(os.fdopen(our_out, "wb", 0))
            in_ = undo.enter_context(os.fdopen(our_in, "rb", 0))
            with os.fdopen(their_in), os.fdopen(their_out, "w"), self.launch.open_log() as log:
                given = (their_in, their_out, log.fileno())
                child = {"scratch": str(scratch), "layers": layers, "watch_models": watch}
                self._send(number, given, op="fork", **child)
            ended = self._children[number] = loop.create_future()
            pid = (await self._reply(number))["result"]
            stdout = asyncio.StreamReader(MAX_LINE)
            protocol = asyncio.StreamReaderProtocol(stdout)
            reading, _ = await loop.connect_read_pipe(lambda: protocol, in_)
            undo.callback(reading.close)
            stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, out)
            undo.pop_all()
        return ForkedProcess(pid, stdin, stdout, self, ended, reading)

    def note_write(self, path: str) -> None:
        if Path(path).is_relative_to(self.scratch):
            self.hazard = "its workers write to a folder whose path the import kept"

    async def close(self) -> None:
        """End it and its children."""
        if self._listener and self.alive:
            if self.idle:
                self._kill()
            else:
                with contextlib.suppress(OSError):
                    self._control.shutdown(socket.SHUT_WR)
            await asyncio.wait([self._listener])
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _kill(self) -> None:
        assert self._process is not None
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def _send(self, number: int, descriptors: Sequence[int] = (), **request: object) -> int:
        packet = json.dumps({"id": number, **request}).encode()
        try:
            socket.send_fds(self._control, [packet], descriptors)
        except OSError as error:
            raise ParentGone(str(error)) from None
        return number

    async def _reply(self, number: int) -> dict[str, Any]:
        assert self._process is not None
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            return await Watchdog(self._process.pid, START_PATIENCE_S).wait(self._replies[number])
        except Stalled as stall:
            self._kill()
            raise ParentGone(f"the import hung: {stall}") from None
        finally:
            del self._replies[number]

    async def _listen(self, process: asyncio.subprocess.Process) -> None:
        loop = asyncio.get_running_loop()
        try:
            with contextlib.suppress(ConnectionError):
                while packet := await loop.sock_recv(self._control, _MAX_PACKET):
                    self._receive(json.loads(packet))
        finally:
            self._control.close()
            self._kill()
            gone = ParentGone(death(await process.wait()))
            for reply in self._replies.values():
                if not reply.done():
                    reply.set_exception(gone)
            while self._children:  # A worker asks only after it has killed its process.
                self._children.popitem()[1].set_result(-signal.SIGKILL)

    def _receive(self, message: dict[str, Any]) -> None:
        if "ended" in message:
            self._children.pop(message["ended"]).set_result(message["code"])
            if self.idle:
                self._on_idle()
        elif (reply := self._replies.get(message["id"])) and not reply.done():
            reply.set_result(message)

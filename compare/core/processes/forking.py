"""The runner's end of a warm parent: a process that imports a program once, and forks it often.

The parent's standard input is a socket on which each packet is one JSON object. A request has an
`id` and an `op`, and its reply has that `id`. Unasked, the parent sends reply 0 when it has loaded,
and `ended` (a fork's id) with `code` when a child has. `shared/worker/forks.py` is the other end.
"""

import asyncio
import contextlib
import itertools
import json
import os
import signal
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

from compare.core.processes.leftovers import kill_group
from compare.core.processes.watchdog import Stalled, Watchdog

MAX_LINE = 1 << 30
START_PATIENCE_S = 20
_MAX_PACKET = 1 << 16


class ParentGone(Exception):
    """It died or hung. The message says so as it would of a child."""


def death(code: int) -> str:
    how = signal.Signals(-code).name if code < 0 else f"exit code {code}"
    return f"the worker died ({how})"


@dataclass
class ForkedProcess:
    """As much of `asyncio.subprocess.Process` as a worker uses."""

    pid: int
    stdin: asyncio.WriteTransport
    stdout: asyncio.StreamReader
    ended: "asyncio.Future[int]"
    reading: asyncio.ReadTransport

    async def wait(self) -> int:
        try:
            return await asyncio.shield(self.ended)
        finally:
            self.reading.close()
            if not self.stdin.is_closing():
                self.stdin.abort()


class Leader(Protocol):
    """Of a process group."""

    @property
    def pid(self) -> int: ...

    async def wait(self) -> int: ...


class WarmParent:
    def __init__(self, on_idle: Callable[[], None] = lambda: None) -> None:
        """`on_idle` is called whenever its last child has ended."""
        self._on_idle = on_idle
        self._process: Leader | None = None
        self._listener: asyncio.Task[None] | None = None
        self._ids = itertools.count(1)
        self._replies: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._children: dict[int, asyncio.Future[int]] = {}

    @property
    def alive(self) -> bool:
        return self._listener is not None and not self._listener.done()

    @property
    def idle(self) -> bool:
        return not self._children

    async def start(self, spawn: Callable[[int], Awaitable[Leader]]) -> dict[str, Any]:
        """Returns its first reply. `spawn` starts it in a new session, on the given socket."""
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._control.setblocking(False)
        with theirs:
            self._process = await spawn(theirs.fileno())
        self._listener = asyncio.create_task(self._listen(self._process))
        return await self._reply(0)

    async def ask(self, op: str, **fields: object) -> Any:
        self._send(number := next(self._ids), (), op=op, **fields)
        return (await self._reply(number))["result"]

    async def fork(self, stderr: BinaryIO, **fields: object) -> ForkedProcess:
        """The child's input and output are pipes. `fields` tell it what to become."""
        loop, number = asyncio.get_running_loop(), next(self._ids)
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        # If this fails or is cancelled, the child sees its pipe close and exits.
        with contextlib.ExitStack() as undo:
            out = undo.enter_context(os.fdopen(our_out, "wb", 0))
            in_ = undo.enter_context(os.fdopen(our_in, "rb", 0))
            with os.fdopen(their_in), os.fdopen(their_out, "w"):
                self._send(number, (their_in, their_out, stderr.fileno()), op="fork", **fields)
            ended = self._children[number] = loop.create_future()
            pid = (await self._reply(number))["result"]
            stdout = asyncio.StreamReader(MAX_LINE)
            protocol = asyncio.StreamReaderProtocol(stdout)
            reading, _ = await loop.connect_read_pipe(lambda: protocol, in_)
            undo.callback(reading.close)
            stdin, _ = await loop.connect_write_pipe(asyncio.Protocol, out)
            undo.pop_all()
        return ForkedProcess(pid, stdin, stdout, ended, reading)

    def fork_on(self, descriptors: Sequence[int]) -> "asyncio.Future[int]":
        """The first three become the child's standard streams. Gives its exit code."""
        self._send(number := next(self._ids), descriptors, op="fork")
        self._children[number] = asyncio.get_running_loop().create_future()
        return self._children[number]

    async def close(self) -> None:
        """End it and its children."""
        if self._listener and self.alive:
            if self.idle:
                self._kill()
            else:
                with contextlib.suppress(OSError):
                    self._control.shutdown(socket.SHUT_WR)
            await asyncio.wait([self._listener])

    def _kill(self) -> None:
        assert self._process is not None
        kill_group(self._process.pid)

    def _send(self, number: int, descriptors: Sequence[int], **request: object) -> None:
        packet = json.dumps({"id": number, **request}).encode()
        try:
            socket.send_fds(self._control, [packet], descriptors)
        except OSError as error:
            raise ParentGone(str(error)) from None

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

    async def _listen(self, process: Leader) -> None:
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

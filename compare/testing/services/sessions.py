"""What the fronts of mail and Postgres share: a client's connection and the server's."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from time import perf_counter
from typing import ClassVar, Protocol

from compare.core.desk import Crash, LostReply
from compare.core.evidence.events import ServiceCall
from compare.testing.services.upstreams import (
    MAX_BODY_BYTES,
    MAX_BODY_S,
    Service,
    Uncarried,
    our_own_work,
)

Commit = Callable[[], Awaitable[str]]
Interference = Callable[[Commit], Awaitable[str]]
"""Is given the way to commit, and gives the answer's text."""
CLOSED = (OSError, EOFError)


class Witness(Protocol):
    let_land: Callable[[], Awaitable[None]]

    def note(self, call: ServiceCall) -> None: ...

    async def admit(self, call: ServiceCall, left: asyncio.Event) -> Interference | None: ...

    def abandon(self, work: asyncio.Task[None]) -> None: ...


class _Client(asyncio.StreamReader):
    """Knows that the program has gone, even while nobody reads from it."""

    def __init__(self) -> None:
        super().__init__(MAX_BODY_BYTES)
        self.left = asyncio.Event()

    def feed_eof(self) -> None:
        self.left.set()
        super().feed_eof()

    def set_exception(self, exc: Exception) -> None:
        """What it sent before a reset can still be read."""
        self.feed_eof()


class ServiceSession:
    """A protocol fills in `converse`, and calls `commit` where a write takes effect."""

    usual_port: ClassVar[int]
    unavailable: ClassVar[bytes]
    """What a server says as it goes down."""
    server: asyncio.StreamReader
    to_server: asyncio.StreamWriter
    to_client: asyncio.StreamWriter

    def __init__(self, service: Service, witness: Witness) -> None:
        self.service, self.witness, self.client = service, witness, _Client()
        self._withheld: bytearray | None = None
        self._is_cut_off = False

    async def converse(self) -> None:
        raise NotImplementedError

    async def run(self, to_client: asyncio.StreamWriter) -> None:
        self.to_client = to_client
        work = asyncio.create_task(self._run())
        left = asyncio.create_task(self.client.left.wait())
        try:
            await asyncio.wait([work, left], return_when=asyncio.FIRST_COMPLETED)
            if not self._is_cut_off:  # What it sent before it left still takes effect.
                self.witness.abandon(work)
            await asyncio.wait([work], timeout=None if self._is_cut_off else MAX_BODY_S)
        finally:
            work.cancel()
            left.cancel()

    async def _run(self) -> None:
        try:
            with (
                our_own_work(),
                contextlib.closing(await self._connect()),
                contextlib.suppress(*CLOSED, LostReply),
            ):
                await self.converse()
        except Crash:
            self.to_client.write(self.unavailable)
        except Uncarried as why:
            self.witness.note(self.troubled(why))
        finally:
            self.to_client.close()

    async def _connect(self) -> asyncio.StreamWriter:
        url = self.service.url
        assert url
        host, port = url.host, url.port or self.usual_port
        try:
            async with asyncio.timeout(10):
                self.server, self.to_server = await asyncio.open_connection(host, port)
        except OSError as error:
            raise self.service.unreachable(f"{host}:{port}", error) from None
        return self.to_server

    def troubled(self, why: Uncarried) -> ServiceCall:
        call = ServiceCall(self.service.name, "CONNECT", "", "CONNECT", {}, is_write=False)
        call.trouble, call.detail = why.trouble, str(why)
        return call

    def answer(self, data: bytes) -> None:
        if self._withheld is not None:
            self._withheld += data
        elif not self.to_client.is_closing():
            self.to_client.write(data)

    def release(self) -> None:
        """Let the program have what has been kept from it so far."""
        if self._withheld and not self.to_client.is_closing():
            self.to_client.write(bytes(self._withheld))
            self._withheld.clear()

    async def commit(
        self, calls: Sequence[ServiceCall], send: Callable[[], Awaitable[None]]
    ) -> None:
        """`send` makes all the calls take effect at once. A fault at any of them strikes there."""

        was_sent = asyncio.Event()

        async def carry() -> str:
            try:
                async with asyncio.timeout(MAX_BODY_S):
                    await send()
            except CLOSED as error:  # Nobody can say whether it took effect.
                raise self.service.unreachable("a commit", error) from None
            finally:
                was_sent.set()
            for call in calls:
                call.detail = call.answer
            return ""

        commit: Commit = carry
        self._withheld = bytearray()
        try:
            for call in calls:
                if interfere := await self.witness.admit(call, self.client.left):
                    commit = partial(interfere, commit)
            await commit()
            self.release()
            for call in calls:
                call.is_delivered = not self.client.left.is_set()
        except LostReply:
            # If the fault has put the commit off, the server's connection must last until then.
            self._is_cut_off = True
            self.to_client.close()
            await was_sent.wait()
            raise
        except Crash:
            for call in calls:
                call.detail = "an error, from the fault"
            raise
        finally:
            self._withheld = None
            for call in calls:
                call.ended = perf_counter()

"""A loopback server in front of each service, which notes every request and lets faults strike."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import Protocol, Self

from aiohttp import web

from compare.core.desk import Crash, LostReply
from compare.core.evidence.events import Event, ServiceCall
from compare.core.system.loopback import listen
from compare.shared.errors import InputError
from compare.testing.services.answers import REPLAY_MARKS
from compare.testing.services.mail import MailSession
from compare.testing.services.postgres import PostgresSession
from compare.testing.services.requests import is_accepted, read_call, without_secrets
from compare.testing.services.sessions import Interference as Interference
from compare.testing.services.sessions import ServiceSession
from compare.testing.services.upstreams import (
    MAX_BODY_BYTES,
    MAX_BODY_S,
    Live,
    Service,
    ServiceRequest,
    Uncarried,
    Upstream,
    our_own_work,
    too_large,
)

_KEPT_HEADERS = ("content-type", "location", "mcp-session-id", *REPLAY_MARKS)
_SESSIONS: dict[str, type[ServiceSession]] = {"smtp": MailSession, "postgresql": PostgresSession}


class Gate(Protocol):
    async def __call__(self, call: ServiceCall, left: asyncio.Event) -> Interference | None:
        """Sees each request first, and may hold it."""


class Fronts:
    """Use as `async with`. `recorded` answers for the services that have no URL."""

    def __init__(
        self,
        services: Sequence[Service],
        events: list[Event],
        key_names: Sequence[str] = (),
        recorded: Mapping[str, Upstream] | None = None,
        gate: Gate | None = None,
    ) -> None:
        self.variables: dict[str, str] = {}
        """For the program's environment."""
        self.ports: dict[str, int] = {}
        """Of the fronts of hosts."""
        self._upstreams = {s: Live(s) if s.url else (recorded or {}).get(s.name) for s in services}
        self._events, self._key_names, self._gate = events, key_names, gate
        self._stack = contextlib.AsyncExitStack()
        self._abandoned: set[asyncio.Task[object]] = set()
        self.let_land: Callable[[], Awaitable[None]] = partial(asyncio.sleep, 0)
        """Commits what a fault has put off."""
        self._sessions: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        if bare := [service.name for service, upstream in self._upstreams.items() if not upstream]:
            raise InputError(f"--service {bare[0]} has no URL; write it like {bare[0]}=URL")
        for service, upstream in self._upstreams.items():
            assert upstream
            if kind := _SESSIONS.get(service.protocol):
                self.variables |= service.variables(
                    await self._listen(partial(kind, service, self))
                )
                continue
            handle = partial(self._handle, service.name, upstream)
            server = web.Server(handle, handler_cancellation=True, access_log=None)
            await (runner := web.ServerRunner(server, shutdown_timeout=0.01)).setup()
            self._stack.push_async_callback(runner.cleanup)
            await web.SockSite(runner, listen(0)).start()
            port = runner.addresses[0][1]
            if service.is_host:
                self.ports[service.name] = port
            else:
                self.variables[service.name] = f"http://127.0.0.1:{port}{upstream.base_path}"
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        await self._stack.aclose()
        if not failure:
            await self.settle()
        for task in (*self._abandoned, *self._sessions):
            task.cancel()

    async def _listen(self, new_session: Callable[[], ServiceSession]) -> int:
        def connect() -> asyncio.Protocol:
            def start(_: object, writer: asyncio.StreamWriter) -> None:
                self._sessions.add(task := asyncio.create_task(session.run(writer)))
                task.add_done_callback(self._sessions.discard)

            session = new_session()
            return asyncio.StreamReaderProtocol(session.client, start)

        server = await asyncio.get_running_loop().create_server(connect, sock=listen(0))
        self._stack.callback(server.close)
        return int(server.sockets[0].getsockname()[1])

    def note(self, call: ServiceCall) -> None:
        call.at = perf_counter()
        self._events.append(call)

    async def admit(self, call: ServiceCall, left: asyncio.Event) -> Interference | None:
        """Of a session, just before it commits."""
        self.note(call)
        with our_own_work():
            return await self._gate(call, left) if self._gate else None

    def abandon(self, work: asyncio.Task[object]) -> None:
        self._abandoned.add(work)
        work.add_done_callback(self._abandoned.discard)

    async def settle(self) -> None:
        """Wait for the writes whose client has left, so that their outcome is known."""
        if self._abandoned:
            await asyncio.wait(self._abandoned)

    async def _handle(
        self, service: str, upstream: Upstream, incoming: web.BaseRequest
    ) -> web.StreamResponse:
        body = await _body_of(incoming)
        target, headers = incoming.raw_path, incoming.headers
        if not target.startswith("/"):  # As it was sent to a proxy.
            target = incoming.url.raw_path_qs
        method = incoming.method
        try:
            with our_own_work():
                call = read_call(service, method, target, headers, body or b"", self._key_names)
        except Uncarried as why:
            self.note(call := ServiceCall(service, method, "", method, {}, is_write=False))
            return _uncarried(call, why, 502)
        await self.settle()
        self.note(call)
        if body is None:
            return _uncarried(call, too_large(f"a request to {service}"), 413)
        left = asyncio.Event()
        work = asyncio.create_task(
            self._carry(upstream, ServiceRequest(call, target, headers, body), incoming, left)
        )
        try:
            # A write that is on its way takes effect whether or not its client still waits.
            return await (asyncio.shield(work) if call.is_write else work)
        except asyncio.CancelledError:
            left.set()
            self.abandon(work)
            raise

    async def _carry(
        self,
        upstream: Upstream,
        request: ServiceRequest,
        incoming: web.BaseRequest,
        left: asyncio.Event,
    ) -> web.StreamResponse:
        call, response = request.call, web.StreamResponse()

        async def deliver(chunk: bytes) -> None:
            with contextlib.suppress(ConnectionError):
                await response.prepare(incoming)
                await response.write(chunk)

        async def keep_back(chunk: bytes) -> None:
            pass

        try:
            with our_own_work():
                if interfere := self._gate and await self._gate(call, left):
                    text = await interfere(partial(_relay, upstream, request, response, keep_back))
                    await deliver(text.encode(errors="surrogateescape"))
                else:
                    await _relay(upstream, request, response, deliver)
            call.is_delivered = not left.is_set()
        except Crash as crash:
            call.detail = "503, from the fault"
            return web.json_response({"error": {"message": str(crash)}}, status=503)
        except LostReply:
            _drop(incoming)
        except Uncarried as why:
            refusal = _uncarried(call, why, 502)
            if not response.prepared:
                return refusal
            _drop(incoming)
        finally:
            call.ended = perf_counter()
        return response


async def _relay(
    upstream: Upstream,
    request: ServiceRequest,
    response: web.StreamResponse,
    deliver: Callable[[bytes], Awaitable[None]],
) -> str:
    """Commit, and pass each piece of the answer on as it comes."""
    call, whole = request.call, bytearray()
    past_the_limit = too_large(f"the answer of {call.service} to {call.route}")
    try:
        async with (
            asyncio.timeout(MAX_BODY_S if call.is_write else None),
            upstream.send(request) as answer,
        ):
            response.set_status(answer.status)
            response.headers.extend(answer.headers)
            call.status = answer.status
            call.answer_headers = {name.lower(): value for name, value in answer.headers}
            call.headers = {n: v for n, v in call.answer_headers.items() if n in _KEPT_HEADERS}
            await deliver(b"")
            async for chunk in answer.chunks:
                whole += chunk
                if len(whole) > MAX_BODY_BYTES:
                    whole.clear()
                    raise past_the_limit
                await deliver(chunk)
    except TimeoutError:
        raise past_the_limit from None
    finally:
        call.answer = without_secrets(whole.decode(errors="replace"))
        call.is_accepted = is_accepted(call.status or 0, call.answer)
    return whole.decode(errors="surrogateescape")


async def _body_of(incoming: web.BaseRequest) -> bytes | None:
    """None if it is past a limit."""
    if incoming.headers.get("expect", "").lower() == "100-continue":
        await incoming.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    try:
        async with asyncio.timeout(MAX_BODY_S):
            return await incoming.clone(client_max_size=MAX_BODY_BYTES).read()
    except (TimeoutError, web.HTTPRequestEntityTooLarge):
        return None


def _uncarried(call: ServiceCall, why: Uncarried, status: int) -> web.Response:
    call.trouble, call.detail = why.trouble, str(why)
    response = web.json_response({"error": {"message": str(why)}}, status=status)
    response.force_close()
    return response


def _drop(incoming: web.BaseRequest) -> None:
    if incoming.transport:
        incoming.transport.abort()

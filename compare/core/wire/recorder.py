"""The recorder: every request that a worker sends to its model passes through here."""

from collections.abc import Callable
from time import perf_counter

from aiohttp import web

from compare.core.evidence.events import Exchange
from compare.core.wire.protocols import PROTOCOLS, fail
from compare.core.wire.provider import Provider
from compare.core.wire.reading import Problem
from compare.core.wire.routes import route
from compare.core.wire.sides import side_route
from compare.core.wire.standin import StandIn
from compare.shared.protocol import Wire

MAX_REQUEST_BYTES = 32 * 2**20
_SERVED = ", ".join(protocol.path.format(model="MODEL") for protocol in PROTOCOLS.values())
_TELLING_HEADERS: dict[str, Wire] = {
    header: wire for wire, protocol in PROTOCOLS.items() for header in protocol.telling_headers
}


class Recorder:
    def __init__(
        self,
        upstream: StandIn | Provider,
        record: Callable[[Exchange], None],
        on_end: Callable[[Exchange], None] = lambda exchange: None,
    ) -> None:
        self.upstream = upstream
        self._record, self._on_end = record, on_end

    async def handle(self, request: web.Request, path: str) -> web.StreamResponse:
        """Answer one request. `path` is its address below the mount, however a client spells it."""
        side = side_route(request.method, path)
        if asked := None if side else route(path):
            exchange = Exchange(asked.wire, path if asked.model else asked.path, "", asked.side)
        else:
            wires = (wire for name, wire in _TELLING_HEADERS.items() if name in request.headers)
            wire = (side and side[0].wire) or next(wires, "openai")
            exchange = Exchange(wire, path, "", side=True)
        body = await _read_body(request)
        exchange.request = (body or b"").decode(errors="replace")
        self._record(exchange)
        try:
            if not (side or (asked and request.method == "POST")):
                message = f"{request.method} {path} is not served. POST to one of {_SERVED}."
                return fail(exchange, 404, Problem(message))
            if body is None:
                exchange.refused = True
                message = f"The request is larger than {MAX_REQUEST_BYTES // 2**20} MB."
                return fail(exchange, 413, Problem(message))
            return await self.upstream.answer(request, exchange)
        finally:
            exchange.ended = exchange.ended or perf_counter()
            self._on_end(exchange)


async def _read_body(request: web.Request) -> bytes | None:
    """None if it is too large. `request.read` would apply the host's limit, not the providers'."""
    chunks, size = [], 0
    while chunk := await request.content.readany():
        size += len(chunk)
        if size > MAX_REQUEST_BYTES:
            return None
        chunks.append(chunk)
    return b"".join(chunks)

"""A loopback port that answers HTTP/1.1, and HTTP/2 from a client that opens with it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from compare.core.system.loopback import listen


@asynccontextmanager
async def answering(
    handle: Callable[[web.Request], Awaitable[web.StreamResponse]], port: int = 0
) -> AsyncIterator[str]:
    """Yields the origin. A handler is cancelled when its client leaves."""

    async def handler(request: web.Request) -> web.StreamResponse:  # aiohttp takes no lambda.
        return await handle(request)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.01)
    sock = listen(port)
    origin = f"http://127.0.0.1:{sock.getsockname()[1]}"
    connections: set[asyncio.BaseTransport] = set()

    def protocol_for(first: bytes) -> asyncio.Protocol:
        if first.startswith(b"PRI"):
            from compare.core.wire.http2 import Bridge

            return Bridge(origin)
        assert runner.server
        return runner.server()

    await runner.setup()
    server = await asyncio.get_running_loop().create_server(
        lambda: _Undecided(protocol_for, connections), sock=sock, backlog=1024
    )
    try:
        yield origin
    finally:
        server.close()
        await runner.cleanup()
        for transport in connections:
            transport.close()


class _Undecided(asyncio.Protocol):
    """Hands a connection over, once its first bytes show which protocol it speaks."""

    def __init__(
        self,
        protocol_for: Callable[[bytes], asyncio.Protocol],
        connections: set[asyncio.BaseTransport],
    ) -> None:
        self._protocol_for, self._connections = protocol_for, connections

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport
        self._connections -= {other for other in self._connections if other.is_closing()}
        self._connections.add(transport)

    def data_received(self, data: bytes) -> None:
        protocol = self._protocol_for(data)
        self._transport.set_protocol(protocol)
        protocol.connection_made(self._transport)
        protocol.data_received(data)

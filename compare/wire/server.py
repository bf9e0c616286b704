"""The stand-in on a port of its own, with a tally of what it was asked."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass

from aiohttp import web

from compare.evidence.events import Exchange
from compare.evidence.messages import Responder
from compare.system.loopback import listen
from compare.wire.protocols import PROTOCOLS
from compare.wire.recorder import Recorder
from compare.wire.upstreams import StandIn

_BARE_PATHS = {p.path.removeprefix(p.base_path): p.path for p in PROTOCOLS.values()}


@dataclass
class Counts:
    llm_calls: int = 0
    side_requests: int = 0
    refused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, exchange: Exchange) -> None:
        self.llm_calls += not exchange.side
        self.side_requests += exchange.side
        self.refused += exchange.refused
        self.input_tokens += exchange.input_tokens
        self.output_tokens += exchange.output_tokens


@asynccontextmanager
async def serving(responder: Responder, port: int, counts: Counts) -> AsyncIterator[str]:
    """Listen on loopback, and yield the origin. Only totals are kept, so memory stays flat."""
    standin = StandIn(responder)

    async def handle(request: web.Request) -> web.StreamResponse:
        seen: list[Exchange] = []
        # An OpenAI client given the bare origin as its base URL leaves `/v1` out.
        path = _BARE_PATHS.get(request.path, request.path)
        try:
            return await Recorder(standin, seen.append).handle(request, path)
        finally:
            for exchange in seen:
                counts.add(exchange)

    async def show_counts(_: web.Request) -> web.Response:
        return web.json_response({"schema": 1, **asdict(counts)})

    app = web.Application()
    app.router.add_get("/counts", show_counts)
    app.router.add_route("*", "/{path:.*}", handle)
    runner = web.AppRunner(app, handler_cancellation=True, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        await web.SockSite(runner, listen(port), backlog=1024).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def serve(responder: Responder, port: int, announce: Callable[[str], None]) -> Counts:
    """Serve until Ctrl-C or SIGTERM."""
    counts, stop = Counts(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serving(responder, port, counts) as origin:
        announce(origin)
        await stop.wait()
    return counts

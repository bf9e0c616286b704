"""The stand-in on a port of its own, with a tally of what it was asked."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass

from aiohttp import web

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Responder
from compare.core.wire.listener import answering
from compare.core.wire.recorder import Recorder
from compare.core.wire.standin import StandIn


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
        if (request.method, request.path) == ("GET", "/counts"):
            return web.json_response({"schema": 1, **asdict(counts)})
        seen: list[Exchange] = []
        try:
            return await Recorder(standin, seen.append).handle(request, request.path)
        finally:
            for exchange in seen:
                counts.add(exchange)

    async with answering(handle, port) as origin:
        yield origin


async def serve(responder: Responder, port: int, announce: Callable[[str], None]) -> Counts:
    """Serve until Ctrl-C or SIGTERM."""
    counts, stop = Counts(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with serving(responder, port, counts) as origin:
        announce(origin)
        await stop.wait()
    return counts

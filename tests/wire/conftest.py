from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest
from aiohttp import web

from compare.wire.recorder import Recorder
from compare.wire.upstreams import Provider, StandIn


@dataclass
class Mounted:
    origin: str
    exchanges: list


@pytest.fixture(params=["anthropic", "openai"])
def wire(request):
    return request.param


@pytest.fixture
async def closing():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def listen(closing):
    """Serve a handler on loopback, and return its origin."""

    async def start(handler):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", handler)
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        closing.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    return start


@pytest.fixture
def mount(listen, closing):
    """Put a recorder in front of a provider, or of a stand-in that always has one outcome."""

    async def start(behind):
        async def respond(prompt):
            return behind

        if isinstance(behind, Provider):
            closing.push_async_callback(behind.close)
        exchanges = []
        upstream = behind if isinstance(behind, Provider | StandIn) else StandIn(respond)
        recorder = Recorder(upstream, exchanges.append)

        async def handle(request):
            return await recorder.handle(request, request.path)

        return Mounted(await listen(handle), exchanges)

    return start

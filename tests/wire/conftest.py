from contextlib import AsyncExitStack
from dataclasses import dataclass

import aiohttp
import pytest
from aiohttp import web

from compare.core.wire.listener import answering
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.provider import Provider
from compare.core.wire.recorder import Recorder
from compare.core.wire.standin import StandIn


@dataclass
class Mounted:
    origin: str
    exchanges: list


@pytest.fixture(params=["anthropic", "openai", "responses"])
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
        return await closing.enter_async_context(answering(handler))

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


@pytest.fixture
def through(mount, listen):
    """Have a server answer with this text, and return what the worker got, and the exchange."""

    async def send(wire, text, *, status=200, label="application/json", key=None, body=None):
        async def answer(request):
            return web.Response(status=status, text=text, content_type=label)

        near = await mount(Provider(wire, await listen(answer), key))
        async with (
            aiohttp.ClientSession(near.origin) as http,
            http.post(PROTOCOLS[wire].path, json=body or {}) as response,
        ):
            return await response.text(), near.exchanges[0]

    return send

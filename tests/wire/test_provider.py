"""Forwarding to an endpoint. Every endpoint here is a loopback server of the test's own."""

import asyncio
import json
import socket

import aiohttp
import pytest
from aiohttp import web

from compare.core.evidence.messages import BrokenStream, Completion, HttpFailure, Text, ToolCall
from compare.core.wire.provider import Provider
from compare.core.wire.sse import event
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS
from tests.wire.clients import API_ERRORS, PATHS, STATUS_ERRORS, ask, base_url

KEY = "sk-planted-0123456789"
REPLY = Completion((Text("Ya lo miro, García."), ToolCall("", "buscar", {"pnr": "X"})), "tool_use")


def facts(exchange):
    return exchange.status, exchange.reply, exchange.input_tokens, exchange.output_tokens


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("outcome", [REPLY, HttpFailure(429), BrokenStream(REPLY, "error")])
async def test_both_ends_record_the_same(mount, wire, stream, outcome):
    far = await mount(outcome)
    near = await mount(Provider(wire, base_url(wire, far.origin), KEY))
    if outcome is REPLY:
        assert (await ask(wire, near.origin, stream=stream)).text == REPLY.text
        assert facts(near.exchanges[0]) == facts(far.exchanges[0])
        assert near.exchanges[0].unread is None
    else:
        with pytest.raises(API_ERRORS):
            await ask(wire, near.origin, stream=stream)
    [here], [there] = near.exchanges, far.exchanges
    assert (here.status, here.error, here.reply) == (there.status, there.error, there.reply)


async def test_usage_is_known_even_when_the_client_did_not_ask(mount):
    far = await mount(REPLY)
    near = await mount(Provider("openai", f"{far.origin}/v1", None))
    assert (await ask("openai", near.origin, stream=True, usage=False)).usage is None
    assert facts(near.exchanges[0]) == facts(far.exchanges[0])


@pytest.mark.parametrize("stream", [False, True])
async def test_the_key_goes_out_and_never_comes_back(mount, listen, wire, stream):
    seen = []

    async def echo(request):
        seen.append(request)
        body = {"type": "error", "error": {"message": f"Bad key {KEY}"}}
        if not stream:
            return web.json_response(body, status=401)
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for byte in event(body, "error").encode():
            await response.write(bytes([byte]))
            await asyncio.sleep(0)
        return response

    near = await mount(Provider(wire, f"{await listen(echo)}/gateway/", KEY))
    with pytest.raises(API_ERRORS, match=r"Bad key \[key\]"):
        await ask(wire, near.origin, stream=stream)
    [request] = seen
    below = {"anthropic": "/v1/messages", "openai": "/chat/completions", "responses": "/responses"}
    assert request.path == f"/gateway{below[wire]}"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.headers.get("x-api-key") == (KEY if wire == "anthropic" else None)
    assert ("anthropic-version" in request.headers) == (wire == "anthropic")
    assert "worker-dummy" not in str(request.headers)
    assert KEY not in repr(near.exchanges)


async def test_a_stream_is_passed_on_before_it_ends_and_so_is_its_breaking(mount, listen, wire):
    first_heard = asyncio.Event()

    async def slow(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: {}\n\n")
        await first_heard.wait()
        request.transport.close()
        return response

    near = await mount(Provider(wire, await listen(slow), KEY))
    async with (
        asyncio.timeout(10),
        aiohttp.ClientSession(near.origin) as http,
        http.post(PATHS[wire], json={}) as response,
    ):
        assert await response.content.readline() == b"data: {}\n"
        first_heard.set()
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()
    assert "lost" in near.exchanges[0].error


async def test_an_unreachable_endpoint_is_a_502(mount, wire):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{unused.getsockname()[1]}"
        near = await mount(Provider(wire, origin, KEY))
        with pytest.raises(STATUS_ERRORS, match=f"Could not reach {origin}") as caught:
            await ask(wire, near.origin)
    assert caught.value.status_code == 502


@pytest.mark.parametrize("status", [200, 307])
async def test_a_web_page_or_a_redirect_is_a_502(mount, listen, wire, status):
    seen = []

    async def page(request):
        seen.append(request.path)
        return web.Response(status=status, text="<html>", headers={"location": "/elsewhere"})

    near = await mount(Provider(wire, await listen(page), KEY))
    with pytest.raises(STATUS_ERRORS, match="Check the base URL"):
        await ask(wire, near.origin, max_retries=2)
    assert len(seen) == 1


async def test_settings_come_from_the_sdks_variables(mount, monkeypatch, wire):
    far = await mount(REPLY)
    monkeypatch.setenv(f"{PROVIDERS[wire].upper()}_BASE_URL", base_url(wire, far.origin))
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"{KEY}\r\n")  # A local OpenAI server needs none.
    near = await mount(Provider.from_env(wire, None))
    await ask(wire, near.origin)
    assert json.loads(far.exchanges[0].request)["model"] == "m"


def test_a_missing_key_is_named(wire):
    with pytest.raises(InputError, match=f"{PROVIDERS[wire].upper()}_API_KEY is not set"):
        Provider.from_env(wire, None)


@pytest.mark.parametrize(
    "url",
    ["localhost:11434", "ftp://127.0.0.1", "http://", "http://[", f"http://a:{KEY}@127.0.0.1"],
)
def test_a_bad_base_url_is_refused_without_being_shown(url):
    with pytest.raises(InputError, match="--base-url") as caught:
        Provider("openai", url, None)
    assert KEY not in str(caught.value)

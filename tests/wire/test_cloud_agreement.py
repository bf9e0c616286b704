"""Agreement with exchanges that others recorded against Gemini and Bedrock."""

import json
from base64 import b64decode

import aiohttp
import pytest
from aiohttp import web

from compare.core.wire.prompts import inspect
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.provider import Provider
from compare.core.wire.reception import read_reply
from compare.core.wire.routes import route
from tests.wire.cloud_clients import ask
from tests.wire.test_agreement import RECORDED, pytestmark

__all__ = ["pytestmark"]
STOPS = {"STOP": "end", "end_turn": "end", "SAFETY": "refusal"}


@pytest.fixture(params=["gemini", "bedrock"])
def wire(request):
    return request.param


@pytest.fixture
def recorded(wire):
    lines = (RECORDED / "gemini-bedrock.jsonl").read_text(encoding="utf-8").splitlines()
    exchanges = [exchange for exchange in map(json.loads, lines) if exchange["wire"] == wire]
    assert len(exchanges) > 100
    return exchanges


def test_the_stand_in_accepts_every_request_but_for_its_model(wire, recorded):
    for real in recorded:
        assert route(real["path"]).wire == wire
        assert inspect(wire, json.dumps(real["request"]), real["path"]).problem is None, real[
            "source"
        ]
        if real["status"] != 200:
            assert "model" in str(real["response"])


def as_sent(real):
    if real["response"]:
        return json.dumps(real["response"]).encode(), "application/json"
    stream = real.get("stream")
    raw = stream.encode() if stream else b64decode(real["stream_base64"])
    return raw, PROTOCOLS[real["wire"]].framing.CONTENT_TYPE


async def test_the_recorder_reads_every_real_response_as_the_sdk_does(
    mount, listen, wire, recorded
):
    async def play(request):
        return web.Response(body=raw, content_type=label, status=real["status"])

    far = await listen(play)
    near = await mount(Provider(wire, far, "planted-0123456789"))
    async with aiohttp.ClientSession(near.origin) as http:
        for real in recorded:
            raw, label = as_sent(real)
            async with http.post(route(real["path"]).path, json={}) as response:
                assert await response.read() == raw
            seen = near.exchanges[-1]
            if real["status"] != 200:
                assert seen.error == real["response"].get("error", real["response"])["message"]
                continue
            heard = await ask(wire, far, stream=not real["response"])
            stop = STOPS.get(heard.stop, heard.stop.lower())
            assert seen.reply.stop == ("tool_use" if heard.calls and stop == "end" else stop)
            assert [
                (call.id, call.name, call.arguments) for call in seen.reply.calls
            ] == heard.calls
            assert (seen.reply.text, seen.unread) == (heard.text, None)
            assert (seen.input_tokens, seen.output_tokens) == heard.usage
            assert read_reply(wire, raw) == seen.reply

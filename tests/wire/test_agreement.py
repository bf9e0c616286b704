"""Agreement with exchanges that others recorded against the real providers."""

import json
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web

from compare.core.wire.prompts import inspect
from compare.core.wire.provider import Provider
from tests.wire.clients import HELLO, PATHS, base_url, client

RECORDED = Path(__file__).parents[3] / "shared" / "wire"
pytestmark = pytest.mark.skipif(not RECORDED.exists(), reason=f"no recordings at {RECORDED}")

# Refusals that depend on the model's name. The stand-in plays any model, so it accepts these.
EXCEPTIONS = {
    "non-existent-model": "no such model",
    "gpt-5.2-proo": "no such model",
    "claude-sonet-4-5": "no such model",
    "o1-mini": "this model takes neither `stop` nor the developer role",
    "claude-opus-4-6": "this model has no effort level `xhigh`",
    "gpt-4o": "this model has no web search",
}
STOPS = {
    "end_turn": "end",
    "stop_sequence": "end",
    "stop": "end",
    "tool_use": "tool_use",
    "tool_calls": "tool_use",
    "max_tokens": "max_tokens",
    "length": "max_tokens",
}


@pytest.fixture
def recorded(wire):
    file = RECORDED / ("responses.jsonl" if wire == "responses" else "exchanges.jsonl")
    exchanges = map(json.loads, file.read_text(encoding="utf-8").splitlines())
    return [exchange for exchange in exchanges if exchange["wire"] == wire]


def test_the_stand_in_accepts_and_refuses_as_the_provider_did(wire, recorded):
    requests = [exchange for exchange in recorded if exchange["request"]]
    assert len(requests) > 70
    for exchange in requests:
        asked = inspect(wire, json.dumps(exchange["request"]))
        error = (exchange["response"] or {}).get("error")
        if error and asked.problem:
            assert (asked.problem.param, asked.problem.code) == (error["param"], error["code"])
            assert asked.problem.message[:22] == error["message"][:22]
        elif error:
            assert asked.prompt.model in EXCEPTIONS
            assert "model" in error["message"]
        else:
            assert asked.problem is None, exchange["source"]


async def by_the_sdk(sdk, wire):
    """The provider's own SDK assembles a stream, as a second opinion."""
    if wire == "anthropic":
        async with sdk.messages.stream(model="m", max_tokens=9, messages=HELLO) as events:
            return (await events.get_final_message()).to_dict()
    if wire == "responses":
        async with sdk.responses.stream(model="m", input=HELLO) as events:
            return (await events.get_final_response()).to_dict()
    async with sdk.chat.completions.stream(model="m", messages=HELLO) as events:
        await events.until_done()
        return events.current_completion_snapshot.to_dict()


def expected(wire, body):
    usage = body.get("usage") or {}
    if wire == "anthropic":
        blocks = body["content"]
        return (
            "".join(block["text"] for block in blocks if block["type"] == "text"),
            [(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"],
            STOPS[body["stop_reason"]],
            sum(count or 0 for name, count in usage.items() if name.endswith("input_tokens")),
            usage["output_tokens"],
        )
    if wire == "responses":
        parts = [p for item in body["output"] if item["type"] == "message" for p in item["content"]]
        calls = [
            (item["call_id"], item["name"], json.loads(item["arguments"]))
            for item in body["output"]
            if item["type"] == "function_call"
        ]
        # Two recordings say `complete`, which is no status of the API's, and is not trusted.
        stop = {"completed": "tool_use" if calls else "end", "complete": None}[body["status"]]
        text = "".join(part["text"] for part in parts)
        return text, calls, stop, usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    message = body["choices"][0]["message"]
    calls = [
        (call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
        for call in message.get("tool_calls") or ()
    ]
    stop = STOPS[body["choices"][0]["finish_reason"]]
    return (
        message.get("content") or message.get("refusal") or "",
        calls,
        "refusal" if message.get("refusal") else "tool_use" if calls and stop == "end" else stop,
        usage.get("prompt_tokens", 0),
        usage.get("completion_tokens", 0),
    )


async def test_the_recorder_reads_every_real_response(mount, listen, wire, recorded):
    async def play(request):
        if real["stream"]:
            return web.Response(text=real["stream"], content_type="text/event-stream")
        return web.json_response(real["response"], status=real["status"])

    far = await listen(play)
    near = await mount(Provider(wire, base_url(wire, far), "sk-planted-0123456789"))
    async with aiohttp.ClientSession(near.origin) as http, client(wire, far) as sdk:
        for real in recorded:
            async with http.post(PATHS[wire], json={}) as response:
                passed_on = await response.text()
            seen = near.exchanges[-1]
            assert passed_on == (real["stream"] or json.dumps(real["response"]))
            assert seen.status == real["status"]
            if seen.status != 200:
                assert seen.error == real["response"]["error"]["message"]
                continue
            calls = [(call.id, call.name, call.arguments) for call in seen.reply.calls]
            read = (seen.reply.text, calls, seen.reply.stop, seen.input_tokens, seen.output_tokens)
            assert seen.unread == (None if seen.input_tokens else "usage")
            assert read == expected(wire, real["response"] or await by_the_sdk(sdk, wire))
    assert len(near.exchanges) == len(recorded) > 70

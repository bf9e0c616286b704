"""Servers as they really behave: the recorder passes all of it on, and reads what it can."""

import asyncio
import json

import pytest
from aiohttp import web

from compare.core.evidence.messages import Completion, Reshaped, Text, Thinking
from compare.core.wire import provider
from compare.core.wire.provider import Provider
from compare.core.wire.sse import event
from tests.wire.clients import API_ERRORS, HELLO, ask, base_url, client

SSE = "text/event-stream"
USAGE = {"prompt_tokens": 7, "completion_tokens": 3}
HOLA = Completion((Text("Hola"),), "end")
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["json", "sse"])


def chat(message, finish="stop"):
    return json.dumps({"choices": [{"message": message, "finish_reason": finish}], "usage": USAGE})


def chunks(*deltas):
    last = event({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": USAGE})
    return "".join(event({"choices": [{"delta": d}]}) for d in deltas) + last + "data: [DONE]\n\n"


async def test_an_error_with_status_200_keeps_the_servers_words(through, wire):
    sent = json.dumps({"error": {"code": 429, "message": "Slow down"}})
    got, seen = await through(wire, sent)
    assert (got, seen.status, seen.error, seen.reply) == (sent, 200, "Slow down", None)


@both_ways
async def test_content_as_a_list(through, stream):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}
    message = {"content": [thought, {"type": "text", "text": "Hola"}]}
    sent = chunks(message) if stream else chat(message)
    got, seen = await through("openai", sent)  # A stream under the wrong label, too.
    assert (got, seen.input_tokens, seen.unread) == (sent, 7, None)
    assert seen.reply == Completion((Thinking("Hmm", ""), Text("Hola")), "end")


@pytest.mark.parametrize("index", [{}, {"index": 0}, {"index": None}])
@pytest.mark.parametrize("ids", ["ab", "aa", ["", ""]])
@pytest.mark.parametrize("in_pieces", [False, True])
async def test_streamed_calls_stay_apart(through, index, ids, in_pieces):
    items = []
    for number, call_id in enumerate(ids):
        text = json.dumps({"n": {"m": number}})
        first, *more = ["", text[:6], text[6:]] if in_pieces else [text]
        items.append({"id": call_id, "function": {"name": "f", "arguments": first}})
        items += [{"function": {"arguments": piece}} for piece in more]
    sent = chunks(*({"tool_calls": [item | index]} for item in items))
    got, seen = await through("openai", sent, label=SSE)
    assert got == sent
    assert [(c.id, c.name, c.arguments) for c in seen.reply.calls] == [
        (call_id, "f", {"n": {"m": number}}) for number, call_id in enumerate(ids)
    ]


@both_ways
async def test_missing_usage_is_unknown(mount, wire, stream):
    def without(data):
        if isinstance(data, dict):
            return {key: without(value) for key, value in data.items() if key != "usage"}
        return [without(item) for item in data] if isinstance(data, list) else data

    far = await mount(Reshaped(HOLA, without))
    near = await mount(Provider(wire, base_url(wire, far.origin), None))
    await asyncio.gather(ask(wire, near.origin, stream=stream), return_exceptions=True)
    assert (near.exchanges[0].reply, near.exchanges[0].unread) == (HOLA, "usage")


@pytest.mark.parametrize("sent", ["{}", "[1]", '{"choices": 5, "content": 5, "output": 5}'])
async def test_json_of_no_known_shape_is_passed_on_and_marked(through, wire, sent):
    got, seen = await through(wire, sent)
    assert (got, seen.status, seen.reply, seen.unread) == (sent, 200, None, "reply")


@pytest.mark.parametrize(
    ("wire", "sent", "stop"),
    [
        ("openai", chat({"content": "a"}, "abort"), None),
        ("openai", chat({"content": "a"}, "model_context_window_exceeded"), "max_tokens"),
        ("anthropic", '{"content": "a", "stop_reason": "pause_turn"}', None),
        ("responses", '{"output": [{"type": "message", "content": "a"}], "status": "x"}', None),
    ],
)
async def test_only_known_stop_reasons_are_trusted(through, wire, sent, stop):
    assert (await through(wire, sent))[1].reply == Completion((Text("a"),), stop)


@both_ways
async def test_a_reply_past_the_limit_is_not_read_on(mount, listen, monkeypatch, wire, stream):
    async def endless(request):
        response = web.StreamResponse(headers={"content-type": SSE} if stream else {})
        await response.prepare(request)
        while True:
            await response.write(b"x" * 2**16)
            await asyncio.sleep(0)

    monkeypatch.setattr(provider, "MAX_REPLY_BYTES", 2**20)
    near = await mount(Provider(wire, await listen(endless), None))
    with pytest.raises(API_ERRORS, match="larger than 1 MB"):
        await ask(wire, near.origin, stream=stream, max_retries=2)
    assert len(near.exchanges) == 1


@pytest.mark.parametrize(
    ("wire", "filler"),
    [
        ("responses", ": alive\n\n"),
        ("anthropic", event({"type": "ping"}, "ping")),
        ("openai", "\n"),
    ],
)
async def test_a_stream_of_keep_alives_ends(mount, listen, wire, filler):
    async def idle(request):
        response = web.StreamResponse(headers={"content-type": SSE})
        await response.prepare(request)
        while True:
            await response.write(filler.encode())
            await asyncio.sleep(0.01)

    near = await mount(Provider(wire, await listen(idle), None, timeout_s=0.05))
    with pytest.raises(API_ERRORS, match=r"only keep-alives for 0.05 s.*--timeout"):
        await ask(wire, near.origin, stream=True)
    assert "keep-alives" in near.exchanges[0].error


@pytest.mark.parametrize(
    ("words", "advised"),
    [
        ("Function tools are not supported for gpt-5.4 in /v1/chat/completions.", True),
        ("This model is only supported in v1/responses.", True),
        ("llama2 does not support tools", False),
    ],
)
async def test_a_refusal_of_tools_names_the_other_wire(through, words, advised):
    got, seen = await through("openai", json.dumps({"error": {"message": words}}), status=400)
    assert json.loads(got)["error"]["message"] == seen.error
    assert seen.error.startswith(words)
    assert ("--wire responses" in seen.error) == advised


async def test_a_framework_may_move_to_its_providers_other_wire(mount):
    near = await mount(Provider("openai", f"{(await mount(HOLA)).origin}/v1", None))
    assert (await ask("responses", near.origin)).text == "Hola"


async def test_a_server_that_refuses_the_request_for_usage_is_asked_without_it(mount, listen):
    async def strict(request):
        if "stream_options" in await request.json():
            return web.json_response({"error": "stream_options: unknown field"}, status=422)
        return web.Response(text=chunks({"role": "assistant", "content": "Hola"}), content_type=SSE)

    near = await mount(Provider("openai", await listen(strict), None))
    async with client("openai", near.origin) as sdk:
        events = await sdk.chat.completions.create(model="m", messages=HELLO, stream=True)
        assert len([chunk async for chunk in events]) == 2
    assert [(seen.reply, seen.error, seen.refused) for seen in near.exchanges] == [
        (HOLA, None, False)
    ]

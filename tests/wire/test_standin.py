"""Every outcome, as the providers' own SDKs receive it."""

import asyncio

import aiohttp
import anthropic
import openai
import pytest

from compare.core.evidence.messages import (
    BrokenStream,
    Completion,
    Hang,
    HttpFailure,
    Text,
    Thinking,
    ToolCall,
)
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.recorder import MAX_REQUEST_BYTES
from compare.core.wire.standin import StandIn
from tests.wire.clients import API_ERRORS, HELLO, PATHS, STATUS_ERRORS, ask, client

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["json", "sse"])
FULL = Completion(
    (
        Thinking("Primero la reserva.", ""),
        Text("Un momento, Ana García. "),
        Text("Ya lo miro ✈"),
        ToolCall("", "buscar", {"pnr": "SCL-BOG-001", "n": [1, 2.5]}),
        ToolCall("", "listar", {}),
    ),
    "tool_use",
)
CUT = ToolCall("", "pagar", {"amount": 12}, broken_json='{"amount": 12')


@both_ways
async def test_the_sdk_hears_what_the_exchange_holds(mount, wire, stream):
    served = await mount(FULL)
    heard = await ask(wire, served.origin, stream=stream)
    [exchange] = served.exchanges
    assert heard.text == FULL.text == exchange.reply.text
    assert heard.calls == [(call.id, call.name, call.arguments) for call in exchange.reply.calls]
    assert [call[1:] for call in heard.calls] == [(c.name, c.arguments) for c in FULL.calls]
    assert len({call[0] for call in heard.calls}) == 2
    assert heard.usage == (exchange.input_tokens, exchange.output_tokens) > (0, 0)
    assert (len(heard.pieces) > 2) == stream
    assert (exchange.status, exchange.side, exchange.refused) == (200, False, False)
    assert exchange.ended > exchange.at


@both_ways
@pytest.mark.parametrize(
    ("stop", "names"),
    [
        ("end", {"anthropic": "end_turn", "openai": "stop", "responses": "completed"}),
        ("max_tokens", {"anthropic": "max_tokens", "openai": "length", "responses": "incomplete"}),
        (
            "refusal",
            {"anthropic": "refusal", "openai": "content_filter", "responses": "incomplete"},
        ),
    ],
)
async def test_an_empty_reply_has_its_stop_reason(mount, wire, stream, stop, names):
    heard = await ask(wire, (await mount(Completion((), stop))).origin, stream=stream)
    assert (heard.text, heard.calls, heard.stop) == ("", [], names[wire])


@both_ways
async def test_thinking_goes_back_unchanged_but_not_altered(mount, stream):
    hidden = Thinking("", "opaque", redacted=True)
    served = await mount(Completion((Thinking("hmm", ""), hidden, Text("Hola")), "end"))
    async with client("anthropic", served.origin) as sdk:
        request = {"model": "m", "max_tokens": 9}
        if stream:
            async with sdk.messages.stream(**request, messages=HELLO) as events:
                reply = await events.get_final_message()
        else:
            reply = await sdk.messages.create(**request, messages=HELLO)
        blocks = [block.to_dict(exclude_none=True) for block in reply.content]
        assert [block["type"] for block in blocks] == ["thinking", "redacted_thinking", "text"]
        history = [*HELLO, {"role": "assistant", "content": blocks}, *HELLO]
        await sdk.messages.create(**request, messages=history)
        blocks[0]["thinking"] += "!"
        with pytest.raises(anthropic.BadRequestError, match="signature"):
            await sdk.messages.create(**request, messages=history)
    assert [exchange.refused for exchange in served.exchanges] == [False, False, True]


async def test_broken_json_is_sent_as_it_is(mount):
    served = await mount(Completion((CUT,), "max_tokens"))
    async with client("openai", served.origin) as sdk:
        reply = await sdk.chat.completions.create(model="m", messages=HELLO)
    assert reply.choices[0].message.tool_calls[0].function.arguments == CUT.broken_json
    async with client("anthropic", served.origin) as sdk:
        events = await sdk.messages.create(model="m", max_tokens=9, messages=HELLO, stream=True)
        deltas = [e.delta.partial_json async for e in events if e.type == "content_block_delta"]
    assert "".join(deltas) == CUT.broken_json
    assert (await ask("anthropic", served.origin)).calls[0][2] == CUT.arguments


async def test_openai_streams_usage_only_when_asked(mount):
    served = await mount(FULL)
    assert (await ask("openai", served.origin, stream=True, usage=False)).usage is None
    assert served.exchanges[0].input_tokens > 0


@pytest.mark.parametrize("status", [429, 500, 529])
async def test_a_failure_is_retried_and_each_try_recorded(mount, wire, status):
    served = await mount(HttpFailure(status))
    with pytest.raises(STATUS_ERRORS) as caught:
        await ask(wire, served.origin, max_retries=2)
    assert caught.value.status_code == status
    assert [(e.status, e.refused, e.input_tokens) for e in served.exchanges] == [
        (status, False, 0)
    ] * 3
    assert served.exchanges[0].error in caught.value.message


async def test_a_hang_ends_when_the_client_leaves(mount, wire):
    served = await mount(Hang())
    asking = asyncio.create_task(ask(wire, served.origin))
    async with asyncio.timeout(10):
        while not served.exchanges:
            await asyncio.sleep(0.005)
        assert served.exchanges[0].ended is None
        asking.cancel()
        while served.exchanges[0].ended is None:
            await asyncio.sleep(0.005)
    assert served.exchanges[0].status is None


async def test_a_closed_stream_has_no_stop_reason(mount, wire):
    served = await mount(BrokenStream(Completion((Text("Son USD 1"),), "end"), "closed"))
    heard = await ask(wire, served.origin, stream=True)
    assert (heard.text, heard.stop, served.exchanges[0].reply.stop) == ("Son USD 1", None, None)


@both_ways
async def test_an_error_in_mid_reply_reaches_the_sdk(mount, wire, stream):
    served = await mount(BrokenStream(FULL, "error"))
    with pytest.raises(API_ERRORS, match="Overloaded"):
        await ask(wire, served.origin, stream=stream)
    assert served.exchanges[0].error == "Overloaded"


async def test_without_a_stream_the_connection_is_dropped(mount, wire):
    served = await mount(BrokenStream(FULL, "closed"))
    with pytest.raises((anthropic.APIConnectionError, openai.APIConnectionError)):
        await ask(wire, served.origin)


async def test_count_tokens_is_a_side_request_with_the_same_estimate(mount):
    served = await mount(FULL)
    async with client("anthropic", served.origin) as sdk:
        count = await sdk.messages.count_tokens(model="m", messages=HELLO)
    assert count.input_tokens == (await ask("anthropic", served.origin)).usage[0]
    assert [(e.side, e.input_tokens > 0) for e in served.exchanges] == [
        (True, False),
        (False, True),
    ]


async def test_a_responder_that_raises_is_a_500_that_says_so(mount, wire):
    async def respond(prompt):
        raise KeyError("pnr")

    with pytest.raises(STATUS_ERRORS, match="stand-in failed: KeyError"):
        await ask(wire, (await mount(StandIn(respond))).origin)


async def test_other_paths_and_huge_bodies_are_turned_away(mount):
    async def huge():
        for _ in range(MAX_REQUEST_BYTES // 2**20 + 1):
            yield b" " * 2**20

    served = await mount(FULL)
    long = {"model": "m", "messages": [{"role": "user", "content": "a" * 2**21}]}
    async with aiohttp.ClientSession(served.origin) as http:
        for path, body in [
            ("/v1/images/generations", {"json": {}}),
            (PATHS["openai"], {"json": long}),
            (PATHS["openai"], {"data": huge()}),
        ]:
            async with http.post(path, **body) as response:
                await response.read()
    assert [exchange.status for exchange in served.exchanges] == [404, 200, 413]


async def test_a_request_that_does_not_fit_is_refused_in_the_providers_words(mount, wire):
    near = await mount(PROTOCOLS[wire].too_long(201, 200))
    with pytest.raises(
        STATUS_ERRORS, match=r"201 tokens > 200|is 200 .* in 201|exceeds the context"
    ) as error:
        await ask(wire, near.origin)
    assert (error.value.status_code, near.exchanges[0].refused) == (400, True)


async def test_anthropic_cuts_a_call_off_at_a_whole_key_or_leaves_its_block_open(mount):
    call = ToolCall("toolu_1", "pay", {"quote": "Q1"}, '{"quote": "Q1", "amount": 13')
    near = await mount(Completion((Text("Pago."), call), "max_tokens"))
    assert (await ask("anthropic", near.origin)).calls == [("toolu_1", "pay", {"quote": "Q1"})]
    async with client("anthropic", near.origin) as sdk:
        stream = await sdk.messages.create(model="m", max_tokens=9, messages=HELLO, stream=True)
        events = [event async for event in stream]
    assert [event.index for event in events if event.type == "content_block_stop"] == [0]
    assert events[-2].delta.stop_reason == "max_tokens"

"""What is particular to the Responses wire, through the OpenAI SDK."""

import json
from dataclasses import replace

import openai
import pytest
from aiohttp import web
from openai.types.responses import Response

from compare.core.evidence.messages import (
    BrokenStream,
    Completion,
    Reshaped,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from compare.core.wire.answers import Usage
from compare.core.wire.prompts import inspect, prompt_of
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.provider import Provider
from compare.core.wire.reading import Problem
from compare.core.wire.responses import replies
from compare.core.wire.responses.store import ResponseStore
from compare.core.wire.standin import StandIn
from tests.wire.clients import ask, client

CALL = ToolCall("call_1", "find", {"pnr": "ABC123"})
LOOKING = Completion((Text("Un momento, por favor."), CALL), "tool_use")
USER = {"role": "user", "content": "hola"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
CALLED = {"type": "function_call", "id": "fc_1", "call_id": "c", "name": "f", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c", "output": "ok"}
streamed_or_not = pytest.mark.parametrize("stream", [False, True])


async def respond(sdk, stream, **request):
    reply = await sdk.responses.create(stream=stream, **{"model": "gpt-5"} | request)
    return [event async for event in reply][-1].response if stream else reply


@pytest.fixture(params=["stand-in", "provider"])
async def near(request, mount, listen):
    async def endpoint(asked):
        """It keeps nothing, so any history in the evidence is the recorder's own."""
        prompt = inspect("responses", await asked.text()).prompt
        reply = replies.as_sent(LOOKING, prompt), prompt, Usage(1, 1)
        if prompt.stream:
            events = "".join(replies.stream(*reply))
            return web.Response(text=events, content_type="text/event-stream")
        return web.json_response(replies.body(*reply))

    if request.param == "stand-in":
        return await mount(LOOKING)
    return await mount(Provider("responses", await listen(endpoint), None))


@streamed_or_not
async def test_the_sdk_reads_text_and_calls(mount, stream):
    heard = await ask("responses", (await mount(LOOKING)).origin, stream=stream)
    assert (heard.text, heard.calls) == (LOOKING.text, [("call_1", "find", CALL.arguments)])


@streamed_or_not
async def test_evidence_alone_gives_a_history_that_the_server_kept(near, stream, monkeypatch):
    answer = OUTPUT | {"call_id": "call_1"}
    async with client("responses", near.origin) as sdk:
        first = await respond(sdk, stream, input="hola", instructions="first only")
        second = await respond(sdk, stream, input=[answer], previous_response_id=first.id)
        named = [{"type": "item_reference", "id": item.id} for item in second.output]
        await respond(sdk, stream, input=[USER, *named, answer])
    forgetful = replace(PROTOCOLS["responses"], store=ResponseStore())
    monkeypatch.setitem(PROTOCOLS, "responses", forgetful)
    for exchange in near.exchanges[1:]:
        prompt = prompt_of(exchange)
        assert prompt.system == ""
        assert [message.parts for message in prompt.messages] == [
            (Text("hola"),),
            (Thinking("", "", redacted=True), *LOOKING.parts),
            (ToolResult("call_1", "ok"),),
        ]


async def test_a_response_that_was_not_stored_cannot_be_named(mount):
    async with client("responses", (await mount(LOOKING)).origin) as sdk:
        first = await respond(sdk, False, input="hola", store=False)
        with pytest.raises(openai.BadRequestError) as refusal:
            await respond(sdk, False, input="hola", previous_response_id=first.id)
    assert refusal.value.code == "previous_response_not_found"


def test_the_store_forgets_what_was_used_longest_ago():
    store = ResponseStore(limit=2500)
    for name in "abc":
        store.keep({"input": "x" * 1000}, None, {"id": name, "output": []})
        assert isinstance(store.history({"previous_response_id": "a"}), list)
    assert isinstance(store.history({"previous_response_id": "b"}), Problem)


@pytest.mark.parametrize(
    ("settings", "reasons", "encrypted"),
    [
        ({"model": "gpt-4.1"}, False, False),
        ({}, True, False),
        ({"store": False}, True, True),
        ({"include": ["reasoning.encrypted_content"]}, True, True),
    ],
)
async def test_reasoning_items(mount, settings, reasons, encrypted):
    async with client("responses", (await mount(LOOKING)).origin) as sdk:
        reply = await respond(sdk, False, input="hola", **settings)
    first = Response.model_validate(reply.to_dict()).output[0].to_dict()
    assert (first["type"] == "reasoning", "encrypted_content" in first) == (reasons, encrypted)


@streamed_or_not
async def test_a_cut_off_reply_is_incomplete(mount, stream):
    cut = Completion((replace(CALL, broken_json='{"pnr": "AB'),), "max_tokens")
    async with client("responses", (await mount(cut)).origin) as sdk:
        reply = await respond(sdk, stream, input="hola")
    assert (reply.status, reply.incomplete_details.reason) == ("incomplete", "max_output_tokens")
    assert (reply.output[-1].status, reply.output[-1].arguments) == ("incomplete", '{"pnr": "AB')


async def test_a_broken_stream_ends_on_a_delta_or_an_error(mount):
    async with client("responses", (await mount(BrokenStream(LOOKING, "closed"))).origin) as sdk:
        events = [e async for e in await sdk.responses.create(model="m", input="a", stream=True)]
    assert events[-1].type == "response.function_call_arguments.delta"
    with pytest.raises(openai.APIError, match="Overloaded"):
        await ask("responses", (await mount(BrokenStream(LOOKING, "error"))).origin, stream=True)


@streamed_or_not
async def test_a_reshaped_reply_is_kept_as_it_was_sent(mount, stream):
    def renamed(objects):
        return json.loads(json.dumps(objects).replace("call_1", "c"))

    near = await mount(Reshaped(LOOKING, renamed))
    async with client("responses", near.origin) as sdk:
        first = await respond(sdk, stream, input="hola")
        await respond(sdk, stream, input=[OUTPUT], previous_response_id=first.id)
    assert near.exchanges[-1].warnings == []


@pytest.mark.parametrize(
    ("items", "settings", "status", "words"),
    [
        ([USER, REASONING, USER], {}, 400, "required following item"),
        ([USER, REASONING], {}, 400, "required following item"),
        ([USER, CALLED, USER], {}, 400, "No tool output found for function call c"),
        ([USER, OUTPUT], {}, 400, "No tool call found for function call output with call_id c"),
        ([USER, CALLED, CALLED, OUTPUT], {}, 400, "Duplicate item found with id fc_1"),
        ([USER, REASONING, CALLED, OUTPUT], {"store": False}, 404, "not persisted"),
        ([USER, CALLED | {"id": "call_1"}, OUTPUT], {}, 400, "begins with 'fc'"),
        ([{"type": "item_reference", "id": "msg_0"}], {}, 404, "not found"),
        ([{"role": "user", "content": [{"type": "text", "text": "a"}]}], {}, 400, "input_text"),
        ([{"role": "tool", "content": "a"}], {}, 400, "role"),
        ([USER], {"max_tokens": 9}, 400, "Unknown parameter"),
        ([USER], {"tools": [{"type": "function", "function": {}}]}, 400, "tools[0].name"),
        ([], {}, 400, "input"),
    ],
)
def test_refusals(items, settings, status, words):
    problem = inspect("responses", json.dumps({"model": "m", "input": items} | settings)).problem
    assert problem.status == status
    assert words in problem.message


async def test_a_response_with_an_unanswered_call_cannot_be_continued(mount):
    near = await mount(LOOKING)
    async with client("responses", near.origin) as sdk:
        first = await respond(sdk, False, input="hola")
        with pytest.raises(openai.BadRequestError, match=r"No tool output found .* call_1"):
            await respond(sdk, False, input="hola", previous_response_id=first.id)
    assert near.exchanges[-1].refused


async def test_the_error_event_takes_its_place_in_the_sequence(mount):
    near = await mount(BrokenStream(LOOKING, "error"))
    async with client("responses", near.origin) as sdk:
        asked = sdk.responses.with_streaming_response.create(model="m", input="a", stream=True)
        async with asked as response:
            lines = [line async for line in response.iter_lines() if line.startswith("data:")]
    events = [json.loads(line[5:]) for line in lines]
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert events[-1]["error"]["code"] == "server_is_overloaded"


async def test_truncation_drops_the_oldest_turns_in_place_of_refusing(mount):
    async def small_window(prompt):
        if len(prompt.messages) > 3:
            return PROTOCOLS["responses"].too_long(9, 3)
        return Completion((prompt.messages[0].parts[0],), "end")

    roles = ["user", "assistant"] * 4
    items = [{"role": role, "content": str(n)} for n, role in enumerate(roles[:-1])]
    async with client("responses", (await mount(StandIn(small_window))).origin) as sdk:
        assert (await respond(sdk, False, input=items, truncation="auto")).output_text == "4"
        with pytest.raises(openai.BadRequestError, match="context window"):
            await respond(sdk, False, input=items)

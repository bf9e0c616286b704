"""What real agents ask besides completions, through the providers' own SDKs."""

import asyncio
import json
import math

import anthropic
import openai
import pytest
from botocore.exceptions import ClientError

from compare.core.evidence.messages import Completion, HttpFailure, Text, ToolCall
from compare.core.wire.prompts import inspect, prompt_of
from compare.core.wire.provider import Provider
from compare.core.wire.standin import StandIn
from tests.wire.cloud_clients import bedrock, gemini

SAID = Completion((Text("Done."),), "end")
HI = [{"role": "user", "content": "hi"}]


async def refunding(prompt):
    if len(prompt.messages) == 1:
        return Completion((ToolCall("", prompt.tools[-1].name, {"order": "K"}),), "tool_use")
    return SAID


@pytest.fixture
def client(closing):
    return lambda near: closing.enter_async_context(
        openai.AsyncOpenAI(base_url=near.origin + "/v1", api_key="x", max_retries=0)
    )


@pytest.mark.parametrize("is_relayed", [False, True])
async def test_openais_side_requests_are_answered_and_are_no_llm_calls(mount, client, is_relayed):
    near = await mount(SAID)
    near = await mount(Provider("openai", near.origin + "/v1", "k")) if is_relayed else near
    sdk, texts = await client(near), ["a red kettle", "the kettle", "flights"]
    packed = await sdk.embeddings.create(model="text-embedding-3-large", input=texts)
    kettle, near_it, far = (one.embedding for one in packed.data)
    plain = await sdk.embeddings.create(
        model="text-embedding-3-large", input=texts[0], encoding_format="float"
    )
    assert (len(kettle), kettle) == (3072, pytest.approx(plain.data[0].embedding))
    assert math.dist(kettle, near_it) < math.dist(kettle, far)
    tokens = await sdk.embeddings.create(model="m", input=[[1, 2], [3]], dimensions=8)
    assert [len(one.embedding) for one in tokens.data] == [8, 8]
    with pytest.raises(openai.BadRequestError):
        await sdk.embeddings.create(model="m", input=[])
    assert [r.flagged for r in (await sdk.moderations.create(input=texts)).results] == [False] * 3
    assert "gpt-5" in [model.id async for model in sdk.models.list()]
    assert (await sdk.models.retrieve("mine")).id == "mine"
    assert all(exchange.side for exchange in near.exchanges)
    made = await sdk.responses.create(model="m", input="hi")
    assert await sdk.responses.retrieve(made.id) == made


async def test_google_and_bedrock_embed_and_the_others_list_models(mount):
    origin = (await mount(SAID)).origin

    def ask():
        with gemini(origin) as sdk:
            found = sdk.models.embed_content(model="gemini-embedding-001", contents=["a", "b"])
            assert [len(one.values) for one in found.embeddings] == [3072, 3072]
            assert "models/gemini-3-flash-preview" in [one.name for one in sdk.models.list()]
        with anthropic.Anthropic(base_url=origin, api_key="x") as sdk:
            assert "claude-sonnet-4-6" in [one.id for one in sdk.models.list()]
        titan = {"modelId": "amazon.titan-embed-text-v2:0", "body": '{"inputText": "a"}'}
        assert len(json.load(bedrock(origin).invoke_model(**titan)["body"])["embedding"]) == 1024

    await asyncio.to_thread(ask)


async def test_a_conversation_holds_the_history(mount, client):
    sdk = await client(near := await mount(SAID))
    id = (await sdk.conversations.create(items=[{"role": "user", "content": "one"}])).id
    await sdk.responses.create(model="gpt-5", conversation=id, input="two")
    await sdk.responses.create(model="gpt-5", conversation={"id": id}, input="three")
    parts = [part for one in prompt_of(near.exchanges[-1]).messages for part in one.parts]
    assert [p.text for p in parts if p.kind == "text"] == ["one", "two", "Done.", "three"]
    items = [one async for one in sdk.conversations.items.list(id, order="asc", limit=2)]
    await sdk.conversations.items.delete(items[0].id, conversation_id=id)
    assert [one async for one in sdk.conversations.items.list(id)] == items[:0:-1]
    await sdk.conversations.delete(id)
    with pytest.raises(openai.NotFoundError):
        await sdk.responses.create(model="m", conversation=id, input="four")


@pytest.mark.parametrize(("spaces", "name"), [("b", "refund"), ("ab", "b__refund")])
async def test_a_tool_in_a_namespace_is_seen_and_called_in_it(mount, client, spaces, name):
    sdk = await client(near := await mount(StandIn(refunding)))
    inner = [{"type": "function", "name": "refund"}]
    tools = [{"type": "namespace", "name": s, "description": s, "tools": inner} for s in spaces]
    [call] = (await sdk.responses.create(model="m", input="hi", tools=tools)).output
    assert (call.namespace, call.name) == ("b", "refund")
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "ok"}
    await sdk.responses.create(model="m", input=[*HI, call, result], tools=tools)
    assert prompt_of(near.exchanges[-1]).messages[1].parts[0].name == name


@pytest.mark.parametrize("is_relayed", [False, True])
@pytest.mark.parametrize("stream", [False, True])
async def test_anthropics_tool_runner_keeps_its_thread(mount, stream, is_relayed):
    @anthropic.beta_async_tool
    async def refund(order: str) -> str:
        """Refunds."""
        return f"refunded {order}"

    near = await mount(StandIn(refunding))
    near = await mount(Provider("anthropic", near.origin, "k")) if is_relayed else near
    async with anthropic.AsyncAnthropic(base_url=near.origin, api_key="x") as sdk:
        last = await sdk.beta.messages.tool_runner(
            model="m", max_tokens=99, system="Be brief.", messages=HI, tools=[refund], stream=stream
        ).until_done()
        lost = {"type": "continue", "previous_message_id": "msg_0"}
        with pytest.raises(anthropic.NotFoundError, match="thread_not_found"):
            await sdk.beta.messages.create(model="m", max_tokens=9, messages=HI, thread=lost)
    seen = prompt_of(near.exchanges[1])
    assert (last.content[0].text, seen.body["thread"]["type"]) == ("Done.", "continue")
    assert (seen.system, seen.tools[0].name) == ("Be brief.", "refund")
    assert seen.messages[2].parts[0].text == "refunded K"


async def test_invoke_model_carries_claudes_and_novas_bodies(mount):
    origin, failing = (await mount(SAID)).origin, (await mount(HttpFailure(429))).origin
    body = {"anthropic_version": "bedrock-2023-05-31", "max_tokens": 9, "messages": HI}
    claude = {"modelId": "us.anthropic.claude-sonnet-4-6:0", "body": json.dumps(body)}
    body = {"messages": [{"role": "user", "content": [{"text": "hi"}]}]}
    nova = {"modelId": "amazon.nova-pro-v1:0", "body": json.dumps(body)}

    def ask():
        sdk = bedrock(origin)
        assert json.load(sdk.invoke_model(**claude)["body"])["content"][0]["text"] == "Done."
        assert json.load(sdk.invoke_model(**nova)["body"])["stopReason"] == "end_turn"
        chunks = sdk.invoke_model_with_response_stream(**claude)["body"]
        events = [json.loads(one["chunk"]["bytes"]) for one in chunks]
        assert "".join(one.get("delta", {}).get("text", "") for one in events) == "Done."
        with pytest.raises(ClientError, match="ThrottlingException"):
            bedrock(failing).invoke_model(**claude)

    await asyncio.to_thread(ask)


async def test_a_request_that_warms_the_cache_gets_no_reply(mount):
    near = await mount(SAID)
    async with anthropic.AsyncAnthropic(base_url=near.origin, api_key="x") as sdk:
        warm = await sdk.messages.create(model="m", max_tokens=0, messages=HI)
    assert (warm.content, warm.stop_reason, near.exchanges[0].side) == ([], "max_tokens", True)


def test_messages_add_and_withdraw_anthropics_tools():
    old, new = ({"name": name, "input_schema": {"type": "object"}} for name in ("old", "n" * 128))
    changes = [
        {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "old"}},
        {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": new}},
    ]
    unread = {"role": "assistant", "content": [{"type": "fallback"}, {"type": "mcp_tool_listing"}]}
    messages = [*HI, unread, *HI, {"role": "system", "content": changes}]
    body = {"model": "m", "max_tokens": 9, "tools": [old], "messages": messages}
    read = inspect("anthropic", json.dumps(body))
    assert (read.problem, [tool.name for tool in read.prompt.tools]) == (None, [new["name"]])


def said(*roles):
    return {"contents": [{"role": role, "parts": [{"text": "hi"}]} for role in roles]}


def declaring(**fields):
    schema = {"type": "object", "properties": fields}
    tool = {"functionDeclarations": [{"name": "f", "parameters": schema}]}
    return said("user") | {"tools": [tool]}


USER, ASSISTANT = ({"role": role, "content": [{"text": "hi"}]} for role in ("user", "assistant"))
USE = {"toolUse": {"toolUseId": "s", "name": "web", "input": {}, "type": "server_tool_use"}}
SERVED = {"role": "assistant", "content": [USE, {"toolResult": {"toolUseId": "s", "content": []}}]}
GEMINI = "/v1beta/models/gemini-{}-flash:generateContent"
VERTEX = "/v1/publishers/google/models/gemini-3-flash:generateContent"
CLOSED = declaring(a={"type": "array", "items": {"additionalProperties": False}})


@pytest.mark.parametrize(
    ("wire", "path", "body", "refusal"),
    [
        ("responses", "", {"prompt": {"id": "pmpt_1"}}, None),
        ("bedrock", "/model/m/converse", {"promptVariables": {"a": {"text": "b"}}}, None),
        ("bedrock", "/model/m/converse", {"messages": [USER, SERVED, USER]}, None),
        ("bedrock", "/model/claude/converse", {"messages": [ASSISTANT, USER]}, None),
        ("bedrock", "/model/nova-pro/converse", {"messages": [ASSISTANT, USER]}, "must start"),
        ("gemini", GEMINI.format(3), said("function", "model"), None),
        ("gemini", GEMINI.format(3.6), said("function"), "Role 'function'"),
        ("gemini", GEMINI.format(3.6), said("user", "model"), "ending with a model turn"),
        ("gemini", GEMINI.format(3), CLOSED, 'Unknown name "additionalProperties"'),
        ("gemini", GEMINI.format(3), declaring(a={"$schema": "x"}), 'Unknown name "$schema"'),
        ("gemini", GEMINI.format(3), declaring(additionalProperties={"type": "string"}), None),
        ("gemini", VERTEX, CLOSED, None),
    ],
)
def test_what_only_some_models_refuse(wire, path, body, refusal):
    problem = inspect(wire, json.dumps(body), path).problem
    assert refusal in problem.message if refusal else problem is None

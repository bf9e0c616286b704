"""What the providers refuse, what they accept, and what their sources disagree on."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compare.core.evidence.messages import Completion, Message, Text, ToolCall, ToolResult
from compare.core.wire.parts import sign
from compare.core.wire.prompts import inspect
from compare.core.wire.tokens import input_tokens
from tests.wire.clients import STATUS_ERRORS, client


def user(*content):
    return {"role": "user", "content": list(content)}


def assistant(*content):
    return {"role": "assistant", "content": list(content)}


def text(words="hola", **more):
    return {"type": "text", "text": words, **more}


def use(id="a"):
    return {"type": "tool_use", "id": id, "name": "f", "input": {"x": "ñ"}}


def result(id="a"):
    return {"type": "tool_result", "tool_use_id": id, "content": "ok"}


def thinking(words, signature):
    return {"type": "thinking", "thinking": words, "signature": signature}


def calls(*ids):
    function = {"name": "f", "arguments": '{"x":   "\\u00f1"}'}
    made = [{"id": id, "type": "function", "function": function} for id in ids]
    return {"role": "assistant", "content": None, "tool_calls": made}


def tool(id="a"):
    return {"role": "tool", "tool_call_id": id, "content": "ok"}


def anthropic(*messages, **more):
    return "anthropic", {"model": "m", "max_tokens": 9, "messages": list(messages), **more}


def openai(*messages, **more):
    return "openai", {"model": "m", "messages": list(messages), **more}


HI = user(text())
SCHEMA = {"type": "object", "properties": {"x": {"type": "string"}}}
CACHED = text(cache_control={"type": "ephemeral"})
THINKS = {"type": "enabled", "budget_tokens": 1024}


def spec(name="f"):
    return {"name": name, "input_schema": SCHEMA}


def function(name="f"):
    return {"type": "function", "function": {"name": name, "parameters": SCHEMA}}


REFUSED = [
    ("max_tokens: Field required", ("anthropic", {"model": "m", "messages": [HI]})),
    ("at least one message", anthropic()),
    ("content.0.type: Field required", anthropic(user({"text": "hola"}))),
    ("Input tag 'input_text'", anthropic(user({"type": "input_text"}))),
    ('Unexpected role "tool"', anthropic(HI, tool())),
    ("without `tool_result`", anthropic(HI, assistant(use()), HI)),
    ("without `tool_result`", anthropic(HI, assistant(use()))),
    ("immediately after: a", anthropic(HI, assistant(use()), user(text(), result()))),
    ("immediately after: b", anthropic(HI, assistant(use(), use("b")), user(result()))),
    ("unexpected `tool_use_id`", anthropic(user(result()))),
    ("ids must be unique", anthropic(HI, assistant(use()), assistant(use()), user(result()))),
    ("a single result", anthropic(HI, assistant(use()), user(result(), result()))),
    ("valid object", anthropic(HI, assistant(use() | {"input": "{}"}), user(result()))),
    ("only be in `assistant`", anthropic(user(use()))),
    ("should match pattern", anthropic(HI, tools=[spec("two words")])),
    ("should match pattern", anthropic(HI, tools=[spec("f" * 129)])),
    ("should match pattern", anthropic(HI, tools=[spec("f\n")])),
    ("names must be unique", anthropic(HI, tools=[spec(), spec()])),
    ("input_schema: Field required", anthropic(HI, tools=[{"name": "f"}])),
    ("'g' not found", anthropic(HI, tools=[spec()], tool_choice={"type": "tool", "name": "g"})),
    ("must be non-empty", anthropic(user(text("")))),
    ("must be non-empty", anthropic(HI, assistant(text(""), use()), user(result()))),
    ("non-whitespace", anthropic({"role": "user", "content": " \n"})),
    ("non-empty content", anthropic({"role": "user", "content": ""})),
    ("Found 5", anthropic(user(CACHED, CACHED, CACHED), system=[CACHED, CACHED])),
    ("Invalid `signature`", anthropic(HI, assistant(thinking("b", sign("a")), text()), HI)),
    ("Invalid `signature`", anthropic(HI, assistant(thinking("a", ""), text()), HI)),
    ("Missing required parameter: 'model'", ("openai", {"messages": [HI]})),
    ("empty array", openai()),
    ("'messages[0].content[0].type'", openai(user({"text": "hola"}))),
    ("'messages[1].content'", openai(HI, {"role": "assistant", "content": None}, HI)),
    ("did not have response messages: a", openai(HI, calls("a"), HI)),
    ("did not have response messages: b", openai(HI, calls("a", "b"), tool())),
    ("must be a response to", openai(HI, tool())),
    ("must be a response to", openai(HI, calls("a"), tool(), HI, tool())),
    ("string too long", openai(HI, calls("a" * 41), tool("a" * 41))),
    ("tool_calls': empty array", openai(HI, calls(), HI)),
    ("does not match", openai(HI, tools=[function("a.b")])),
    ("'tools[0].function'", openai(HI, tools=[{"type": "function", "name": "f"}])),
]
ACCEPTED = [
    anthropic(assistant(text()), HI),
    anthropic(HI, assistant(use(), use("b")), user(result("b")), user(result()), HI),
    anthropic(HI, {"role": "system", "content": [text()]}, HI),
    anthropic(user(CACHED, CACHED), system=[CACHED, CACHED]),
    anthropic(HI, assistant(thinking("a", "EqQBCkgIARAB"), text()), HI),
    anthropic(HI, assistant(thinking("", sign("")), use()), user(result()), thinking=THINKS),
    anthropic(HI, assistant()),
    openai(HI, calls("a" * 40, "b"), tool("b"), tool("a" * 40), HI),
    openai({"role": "developer", "content": "x"}, {"role": "user", "content": ""}),
]
WARNED = [
    ("empty assistant", anthropic(HI, assistant(), HI)),
    ("used again", anthropic(HI, *[assistant(use()), user(result())] * 2)),
    ("was dropped", anthropic(HI, assistant(use()), user(result()), thinking=THINKS)),
    ("blank text", anthropic(HI, assistant(use()), user(result() | {"content": [text("")]}))),
    ("empty assistant", openai(HI, {"role": "assistant", "content": ""}, HI)),
    ("used again", openai(HI, *[calls("a"), tool()] * 2)),
    ("an empty list", openai(HI, tools=[])),
    ("without tools", openai(HI, tool_choice="auto")),
    ("without stream", openai(HI, stream_options={"include_usage": True})),
]


def inspected(case):
    return inspect(case[0], json.dumps(case[1]))


@pytest.mark.parametrize(("why", "case"), REFUSED)
def test_refused(why, case):
    assert why in inspected(case).problem.message


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepted(case):
    assert (inspected(case).problem, inspected(case).warnings) == (None, [])


@pytest.mark.parametrize(("why", "case"), WARNED)
def test_warned(why, case):
    [warning] = inspected(case).warnings
    assert why in warning
    assert inspected(case).problem is None


@pytest.mark.parametrize("body", ["", "{", "[]", '{"model": NaN}', "[" * 100_000])
def test_a_body_that_is_no_json_object_is_refused(wire, body):
    assert "JSON" in inspect(wire, body).problem.message


@pytest.mark.parametrize("wire", ["anthropic", "openai"])
async def test_a_refusal_has_the_providers_error_body(mount, wire):
    served = await mount(Completion((), "end"))
    async with client(wire, served.origin) as sdk:
        create = sdk.messages.create if wire == "anthropic" else sdk.chat.completions.create
        with pytest.raises(STATUS_ERRORS) as caught:
            await create(model="m", max_tokens=9, messages=[])
    [exchange] = served.exchanges
    error = caught.value.response.json()["error"]
    assert (error["type"], error["message"]) == ("invalid_request_error", exchange.error)
    assert (exchange.status, exchange.refused) == (400, True)


def test_both_wires_give_one_prompt_and_one_estimate():
    one = anthropic(HI, assistant(use()), user(result()), HI, system="Be brief", tools=[spec()])
    other = openai(
        {"role": "system", "content": "Be brief"}, HI, calls("a"), tool(), HI, tools=[function()]
    )
    for prompt in (inspected(one).prompt, inspected(other).prompt):
        assert prompt.messages == (
            Message("user", (Text("hola"),)),
            Message("assistant", (ToolCall("a", "f", {"x": "ñ"}),)),
            Message("user", (ToolResult("a", "ok"), Text("hola"))),
        )
        # 8 characters of system text, 20 of messages and 55 of tool; three messages; one tool.
        assert input_tokens(prompt) == 21 + 3 * 3 + 8


def test_a_refused_request_can_still_be_read():
    wire, body = anthropic(HI, assistant(use()), HI)
    assert len(inspect(wire, json.dumps(body)).prompt.messages) == 3


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=300, deadline=None, database=None)
@given(st.sampled_from(ACCEPTED + [case for _, case in REFUSED + WARNED]), st.data())
def test_no_damage_makes_reading_raise(case, data):
    body = json.loads(json.dumps(case[1]))
    holder, key = data.draw(st.sampled_from(list(places(body))))
    holder[key] = data.draw(
        st.sampled_from([None, 1, True, "", "x", [], [None], [{}], {}, {"a": 1}])
    )
    assert input_tokens(inspect(case[0], json.dumps(body)).prompt) >= 0


@pytest.mark.parametrize(
    ("model", "refused"), [("gpt-5", True), ("o3-mini", True), ("gpt-4o", False), ("olmo2", False)]
)
def test_reasoning_models_refuse_max_tokens(model, refused):
    body = {"model": model, "messages": [HI], "max_tokens": 9}
    assert bool(inspect("openai", json.dumps(body)).problem) == refused

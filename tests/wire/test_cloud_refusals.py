"""What Gemini and Bedrock refuse, and the near misses that they accept."""

import json

import pytest

from compare.core.wire.prompts import inspect

GEMINI_3 = "/v1beta/models/gemini-3-pro:generateContent"
HOLA = {"text": "hola"}
UNSIGNED = {"functionCall": {"name": "f", "args": {}}}
SIGNED = UNSIGNED | {"thoughtSignature": "c2ln"}
RESPONSE = {"functionResponse": {"name": "f", "response": {"result": "ok"}}}
USE = {"toolUse": {"toolUseId": "a", "name": "f", "input": {}}}
TOOLS = {"tools": [{"toolSpec": {"name": "f", "inputSchema": {"json": {"type": "object"}}}}]}


def result(*content, **fields):
    return {"toolResult": {"toolUseId": "a", "content": list(content), **fields}}


def gemini(*turns, path=GEMINI_3):
    contents = [{"role": ("user", "model")[n % 2], "parts": t} for n, t in enumerate(turns)]
    return inspect("gemini", json.dumps({"contents": contents}), path)


def bedrock(*turns, tools=TOOLS):
    messages = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(turns)]
    return inspect("bedrock", json.dumps({"messages": messages, "toolConfig": tools}))


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        (gemini([HOLA], [UNSIGNED], [RESPONSE]), "missing a thought_signature"),
        (gemini([HOLA], [SIGNED], [RESPONSE], [UNSIGNED], [RESPONSE]), "position 4"),
        (gemini([HOLA], [SIGNED], [HOLA]), "number of function response parts"),
        (gemini([HOLA], [SIGNED, UNSIGNED], [RESPONSE]), "number of function response parts"),
        (gemini([HOLA], [HOLA], [RESPONSE]), "immediately after a function call turn"),
        (gemini([HOLA], [], [HOLA]), "must not be empty"),
        (gemini(), "contents is not specified"),
        (bedrock([HOLA], [{"text": " "}], [HOLA]), "is blank"),
        (bedrock([HOLA], [], [HOLA]), "is empty"),
        (bedrock([HOLA], [USE], [result(HOLA)], tools=None), "toolConfig field must be defined"),
        (bedrock([HOLA], [USE], [result(status="error")]), "cannot be empty"),
        (bedrock([HOLA], [USE], [result({"json": [1]})]), "Provide a json object"),
        (bedrock([HOLA], [USE], [HOLA]), "Expected toolResult blocks at messages.2"),
        (bedrock([HOLA], [HOLA], [result(HOLA)]), "exceeds the number of toolUse"),
        (bedrock([HOLA], [USE, USE], [result(HOLA)]), "duplicate Ids"),
    ],
)
def test_refused(asked, words):
    assert words in asked.problem.message


@pytest.mark.parametrize(
    "asked",
    [
        gemini([HOLA], [UNSIGNED], [RESPONSE], path=GEMINI_3.replace("-3-", "-2.5-")),
        gemini([HOLA], [UNSIGNED], [RESPONSE], [HOLA], [HOLA]),
        gemini([HOLA], [SIGNED, UNSIGNED], [RESPONSE, RESPONSE]),
        bedrock([HOLA], [USE], [result({"text": ""}, status="success")]),
        bedrock([HOLA], [USE], [result({"json": {}}), HOLA]),
    ],
)
def test_accepted(asked):
    assert asked.problem is None


def test_gemini_results_without_ids_are_paired_by_name():
    other = {"function_call": {"name": "g"}}
    failed = {"function_response": {"name": "g", "response": {"error": "no"}}}
    _, asked, answered = gemini([HOLA], [SIGNED, other], [failed, RESPONSE]).prompt.messages
    names = {call.id: call.name for call in asked.parts}
    results = [(names[part.call_id], part.text, part.is_error) for part in answered.parts]
    assert results == [("g", "no", True), ("f", "ok", False)]


def test_tools_may_be_called_unless_the_request_says_otherwise():
    assert gemini([HOLA]).prompt.tool_choice == bedrock([HOLA]).prompt.tool_choice == "auto"

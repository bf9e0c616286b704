"""One conversation, with a call that failed, in the shape that each tool saves it."""

import json
from pathlib import Path

import pytest

from compare.shared.errors import InputError
from compare.testing.recordings import jsonstream
from compare.testing.recordings.spool import spooled
from tests.replay.samples import assistant, calling, lines, result, user

EXPORTS = Path(__file__).parents[3] / "shared" / "inputs" / "recordings"
ARGS = {"pnr": "AB1"}
SYSTEM = {"role": "system", "content": "Help."}
CHAT = [SYSTEM, user("Hi"), calling(("c1", "find", ARGS)), result("c1", "Down"), assistant("Sorry")]
WHOLE = ("Help.", "Hi", [("find", ARGS, "Down")], "Sorry")


def gist(recording):
    [turn] = recording.turns
    calls = [(c.name, c.arguments, r.text) for step in turn.steps for c, r in step.answered()]
    return recording.system, turn.said, calls, turn.steps[-1].reply.text


LANGCHAIN = {
    "system": {"content": "Help."},
    "human": {"content": "Hi", "id": "m1"},
    "AIMessageChunk": {
        "content": [{"type": "tool_use", "id": "c1", "name": "find", "input": {}}],
        "tool_calls": [{"name": "find", "args": ARGS, "id": "c1", "type": "tool_call"}],
        "tool_call_chunks": [{"name": "find", "args": json.dumps(ARGS), "id": "c1"}],
        "additional_kwargs": {"tool_calls": CHAT[2]["tool_calls"]},
        "invalid_tool_calls": [],
    },
    "tool": {"content": "Down", "tool_call_id": "c1", "status": "error"},
    "ai": {"content": "Sorry"},
}
CLASSES = ["SystemMessage", "HumanMessage", "AIMessageChunk", "ToolMessage", "AIMessage"]


def pydantic(kind, part_kind, **part):
    extra = {"instructions": "Help."} if kind == "request" else {}
    return {"kind": kind, "parts": [{"part_kind": part_kind, **part}], **extra}


def pydantic_history(answer, **fields):
    call = {"tool_name": "find", "tool_call_id": "c1"}
    return [
        pydantic("request", "user-prompt", content=["Hi", {"kind": "cache-point"}]),
        pydantic("response", "tool-call", args=ARGS, **call),
        pydantic("request", answer, content="Down", **call, **fields),
        pydantic("response", "text", content="Sorry"),
    ]


ITEMS = [
    user([{"type": "input_text", "text": "Hi"}]),
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"},
    {"type": "function_call", "id": "fc", "call_id": "c1", "name": "find", "arguments": ARGS},
    {"type": "function_call_output", "call_id": "c1", "output": "Down"},
    {"type": "message", **assistant([{"type": "output_text", "text": "Sorry"}])},
]
OTEL = [
    {"role": role, "parts": [part]}
    for role, part in [
        ("user", {"type": "text", "content": "Hi"}),
        ("assistant", {"type": "tool_call", "id": "c1", "name": "find", "arguments": ARGS}),
        ("tool", {"type": "tool_call_response", "id": "c1", "response": "Down"}),
        ("assistant", {"type": "text", "content": "Sorry"}),
    ]
]
SPANS = [
    *(
        {
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Help."}]),
            "gen_ai.input.messages": json.dumps(OTEL[:reply]),
            "gen_ai.output.messages": json.dumps([OTEL[reply]]),
        }
        for reply in (3, 1)
    ),
    {"gen_ai.tool.call.id": "c1", "error.type": "Timeout"},
]
OTLP = [
    {"attributes": [{"key": key, "value": {"stringValue": text}} for key, text in span.items()]}
    for span in SPANS
]
DEFINITION = {"role": "tool", "content": {"type": "function", "function": {"name": "find"}}}
OBSERVATIONS = [
    {"type": "GENERATION", "input": [*CHAT[:2], DEFINITION], "output": CHAT[2]},
    {"type": "TOOL", "output": {"tool_call_id": "c1", "status": "error"}},
    {"type": "GENERATION", "input": json.dumps({"messages": CHAT[:4]}), "output": "Sorry"},
]


def failing(**mark):
    return [*CHAT[:3], CHAT[3] | mark, CHAT[4]]


def gemini(call="functionCall", response="functionResponse", **unset):
    parts = [
        ("user", [{"text": "Hi"}]),
        ("model", [{call: {"name": "find", "args": ARGS}, "thoughtSignature": "c2ln"}]),
        ("user", [{response: {"name": "find", "response": {"error": "Down"}}}]),
        ("model", [{"text": "Hm", "thought": True}, {"text": "Sor"}, {"text": "ry"}]),
    ]
    return [{"role": role, "parts": [unset | part for part in each]} for role, each in parts]


GEMINI = gemini()
FIND = {"name": "find", "parameters": {"type": "OBJECT", "properties": {"pnr": {"type": "STRING"}}}}
CONFIG = {"system_instruction": "Help.", "tools": [{"function_declarations": [FIND]}]}
CONVERSE = [
    user([{"text": "Hi"}, {"cachePoint": {"type": "default"}}]),
    assistant([{"toolUse": {"toolUseId": "c1", "name": "find", "input": ARGS}}]),
    user([{"toolResult": {"toolUseId": "c1", "content": [{"text": "Down"}], "status": "error"}}]),
    assistant([{"reasoningContent": {"reasoningText": {"text": "Hm"}}}, {"text": "Sorry"}]),
]
NAMED = {"toolCallId": "c1", "toolName": "find"}
SORRY, STEP = {"type": "text", "text": "Sorry"}, {"type": "step-start"}
FAILED = NAMED | {"state": "output-error", "input": ARGS, "errorText": "Down"}
INVOKED = NAMED | {"state": "result", "args": ARGS, "result": "Down"}


def vercel(call, answer):
    asked = assistant([{"type": "tool-call", **NAMED, **call}])
    answered = {"role": "tool", "content": [{"type": "tool-result", **NAMED, **answer}]}
    return [*CHAT[:2], asked, answered, assistant([{"type": "reasoning", "text": "Hm"}, SORRY])]


def vercel_ui(*parts, **fields):
    said = {"role": "user", "parts": [{"type": "text", "text": "Hi"}]}
    return [SYSTEM, said, {"role": "assistant", "parts": list(parts), **fields}]


VERCEL = vercel({"input": ARGS}, {"output": {"type": "error-text", "value": "Down"}})
ASKED, GIVEN = "llm.input_messages.", "llm.output_messages."
OPENINFERENCE = {
    f"{ASKED}0.message.role": "system",
    f"{ASKED}0.message.content": "Help.",
    f"{ASKED}1.message.role": "user",
    f"{ASKED}1.message.contents.0.message_content.type": "text",
    f"{ASKED}1.message.contents.0.message_content.text": "Hi",
    f"{ASKED}2.message.role": "assistant",
    f"{ASKED}2.message.tool_calls.0.tool_call.id": "c1",
    f"{ASKED}2.message.tool_calls.0.tool_call.function.name": "find",
    f"{ASKED}2.message.tool_calls.0.tool_call.function.arguments": json.dumps(ARGS),
    f"{ASKED}3.message.role": "tool",
    f"{ASKED}3.message.tool_call_id": "c1",
    f"{ASKED}3.message.content": "Down",
    f"{GIVEN}0.message.role": "assistant",
    f"{GIVEN}0.message.content": "Sorry",
    f"{GIVEN}1.message.role": "assistant",
    f"{GIVEN}1.message.content": "Another choice",
    "output.value": '{"choices": []}',
}


def span(attributes, **fields):
    return {"context": {}, "attributes": attributes, **fields}


def generation(sent, output):
    return {"type": "GENERATION", "input": sent, "output": output}


KEEP_ERRORS = {
    "gemini": {"systemInstruction": {"parts": [{"text": "Help."}]}, "contents": GEMINI},
    "genai-dump": {
        "config": CONFIG,
        "contents": gemini("function_call", "function_response", text=None, inline_data=None),
    },
    "converse": {
        "system": [{"text": "Help."}],
        "messages": CONVERSE,
        "toolConfig": {"tools": [{"toolSpec": {"name": "find", "inputSchema": {"json": {}}}}]},
    },
    "strands": lines(SYSTEM, *({"message": m, "message_id": n} for n, m in enumerate(CONVERSE))),
    "vercel-model": VERCEL,
    "vercel-4-model": vercel({"args": ARGS}, {"result": "Down", "isError": True}),
    "vercel-ui": vercel_ui(STEP, FAILED | {"type": "tool-find"}, STEP, {"type": "data-x"}, SORRY),
    "vercel-ui-no-steps": vercel_ui(FAILED | {"type": "dynamic-tool"}, SORRY),
    "vercel-span": span(
        {"ai.prompt.messages": json.dumps(VERCEL[:4]), "ai.response.text": "Sorry"}
    ),
    "adk-span": span(
        {
            "gcp.vertex.agent.llm_request": json.dumps({"config": CONFIG, "contents": GEMINI[:3]}),
            "gcp.vertex.agent.llm_response": json.dumps({"content": GEMINI[3]}),
        }
    ),
    "openinference": [span(OPENINFERENCE), span({"tool.id": "c1"}, status_code="ERROR")],
    "langfuse-gemini": generation(
        {"contents": GEMINI[:3], "config": CONFIG}, {"candidates": [{"content": GEMINI[3]}]}
    ),
    "langfuse-converse": generation([SYSTEM, *CONVERSE[:3]], {"output": {"message": CONVERSE[3]}}),
    "model_dump": [{"type": kind, **fields} for kind, fields in LANGCHAIN.items()],
    "messages_to_dict": [{"type": kind, "data": fields} for kind, fields in LANGCHAIN.items()],
    "dumpd": [
        {"lc": 1, "type": "constructor", "id": ["langchain", name], "kwargs": fields}
        for name, fields in zip(CLASSES, LANGCHAIN.values(), strict=True)
    ],
    "pydantic-ai": pydantic_history("tool-return", outcome="failed"),
    "pydantic-ai-retry": pydantic_history("retry-prompt"),
    "otlp": {"resourceSpans": [{"scopeSpans": [{"spans": OTLP}]}]},
    "spans": "\n".join(json.dumps({"context": {}, "attributes": s}, indent=1) for s in SPANS),
    "langfuse-trace": {"id": "t", "input": "Hi", "observations": OBSERVATIONS},
    "langfuse-page": {"data": OBSERVATIONS, "meta": {}},
    "langfuse-lines": lines(*reversed(OBSERVATIONS)),
    "agno": {"messages": failing(tool_call_error=True), "tools": [{"tool_name": "find"}]},
    "tau2": failing(error=True),
    "inspect": {
        "eval": {},
        "samples": [
            {
                "input": "Hi",
                "messages": [
                    *CHAT[:2],
                    assistant("")
                    | {"tool_calls": [{"id": "c1", "function": "find", "arguments": ARGS}]},
                    result("c1", "") | {"error": {"type": "timeout", "message": "Down"}},
                    CHAT[4],
                ],
            }
        ],
    },
}
OTHERS = {
    "vercel-4-ui": vercel_ui(
        {"type": "tool-invocation", "toolInvocation": INVOKED},
        SORRY,
        content="Sorry",
        toolInvocations=[INVOKED],
    ),
    "vercel-4-no-parts": vercel_ui(content="Sorry", toolInvocations=[INVOKED]),
    "phoenix-row": {
        "context.span_id": "a",
        "attributes.llm.input_messages": [
            {
                k[len(ASKED) + 2 :]: v
                for k, v in OPENINFERENCE.items()
                if k.startswith(f"{ASKED}{n}")
            }
            for n in range(4)
        ],
        "attributes.llm.output_messages": [{"message": assistant("Sorry")}],
    },
    "langfuse-response": generation(
        ITEMS[:4], {"object": "response", "instructions": "Help.", "output": ITEMS[4:]}
    ),
    "langfuse-completion": generation(CHAT[:4], {"choices": [{"message": CHAT[4]}]}),
    "history-on-the-server": [generation(CHAT[:2], CHAT[2]), generation([CHAT[3]], CHAT[4])],
    "responses": {"instructions": "Help.", "input": ITEMS[:4], "output": ITEMS[4:]},
    "responses-lines": lines(SYSTEM, *ITEMS),
    "otel": {"system": "Help.", "messages": OTEL},
    "sharegpt": {
        "conversations": [
            {"from": "human", "value": "Hi"},
            {"from": "function_call", "value": json.dumps({"name": "find", "arguments": ARGS})},
            {"from": "observation", "value": "Down"},
            {"from": "gpt", "value": "Sorry"},
        ],
        "system": "Help.",
    },
}


@pytest.mark.parametrize("shape", [*KEEP_ERRORS, *OTHERS])
def test_each_shape_is_read_whole(read, shape):
    [recording] = read((KEEP_ERRORS | OTHERS)[shape])
    assert (gist(recording), recording.quirks) == (WHOLE, ())
    assert recording.turns[0].steps[0].results[0].is_error == (shape in KEEP_ERRORS)


def test_a_recording_by_hand_needs_no_ids_types_or_schemas(read):
    [recording] = read(
        """
system: Help.
messages:
  - {role: user, content: 130.50}
  - role: assistant
    tool_calls: [{name: find, arguments: {n: 1}}, {name: pay}]
  - {role: tool, name: pay, content: {paid: true}}
  - {role: tool, content: Found}
  - {role: assistant, content: Yes}
""",
        "talk.yaml",
    )
    calls = [("find", {"n": 1}, "Found"), ("pay", {}, '{"paid": true}')]
    assert (gist(recording), recording.quirks) == (("Help.", "130.50", calls, "Yes"), ())


CALL = {"name": "find", "args": ARGS}
UNREAD = {
    "toolCalls": assistant("a") | {"toolCalls": [CALL]},
    "steps": assistant("a") | {"steps": [{"done": CALL}]},
    "invalid_tool_calls": assistant("a") | {"invalid_tool_calls": [CALL]},
    "params": assistant("a") | {"tool_calls": [{"name": "find", "params": ARGS}]},
    "search": assistant([{"type": "tool-call", "toolName": "search", "providerExecuted": True}]),
    "server_tool_use": assistant([{"toolUse": {"type": "server_tool_use"}}]),
    "tool_calls": user("a") | {"tool_calls": [CALL]},
    "executable_code": {"role": "model", "parts": [{"executableCode": {"code": "1"}}]},
    "parts": assistant("a") | {"parts": [{"type": "action", "input": ARGS}]},
    "web_search_call": {"type": "web_search_call"},
    "builtin-tool-call": pydantic("response", "builtin-tool-call"),
    "<tool_call>": {"from": "gpt", "value": "<tool_call>{}</tool_call>"},
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_may_hold_a_call_is_refused_by_name(read, name):
    with pytest.raises(InputError, match=f"message 2 has .*{name}.*; see docs/recordings.md$"):
        read([user("Hi"), UNREAD[name], assistant("Done")])


@pytest.mark.parametrize(
    ("cause", "trace"),
    [
        ("content capture", {"resourceSpans": [{"scopeSpans": [{"spans": OTLP[2:]}]}]}),
        ("under 'gen_ai.prompt.0.content'", [span({}), span({"gen_ai.prompt.0.content": "Hi"})]),
        ("only an agent's span", span(SPANS[0] | {"gen_ai.operation.name": "invoke_agent"})),
        ("COUNT_LIMIT", span(dict(list(OPENINFERENCE.items())[2:]))),
        ("OPENINFERENCE_HIDE", span(OPENINFERENCE | {f"{ASKED}0.message.content": "__REDACTED__"})),
        ("does not hold them", {"observations": ["o1"]}),
        ("no generation", {"observations": OBSERVATIONS[1:2]}),
        ("input has no `messages`", generation({"question": "Hi"}, "Sorry")),
    ],
)
def test_a_trace_that_cannot_be_read_gets_its_own_cause(read, cause, trace):
    with pytest.raises(InputError, match=cause):
        read(trace)


def test_a_declared_gemini_schema_becomes_a_json_schema(read):
    [recording] = read({"config": CONFIG, "contents": [GEMINI[0], GEMINI[3]]})
    assert recording.tools[0].parameters["properties"] == {"pnr": {"type": "string"}}


def test_a_trace_may_hold_two_conversations(read):
    other = {"type": "GENERATION", "input": "Bye", "output": "Ciao"}
    recordings = read([OBSERVATIONS[0], other, OBSERVATIONS[2]])
    assert sorted(recording.turns[0].said for recording in recordings) == ["Bye", "Hi"]


def test_a_log_is_split_at_a_new_system_prompt_or_by_thread(read):
    assert [gist(r) for r in read(lines(*CHAT, *CHAT))] == [WHOLE] * 2
    mixed = [message | {"thread_id": thread} for message in CHAT for thread in "ab"]
    assert [gist(r) for r in read(lines(*mixed))] == [WHOLE] * 2
    assert len(read([*CHAT, *CHAT])) == 1


def test_a_character_across_the_end_of_the_sample_is_kept(read, monkeypatch):
    text = json.dumps([user("í👍" * 9), assistant("b")], ensure_ascii=False)
    for size in range(28, 64, 4):
        monkeypatch.setattr(jsonstream, "_SAMPLE_BYTES", size)
        assert read(text)[0].turns[0].said == "í👍" * 9


@pytest.mark.skipif(not EXPORTS.exists(), reason=f"no exports at {EXPORTS}")
def test_the_exports_of_one_conversation_agree():
    files = [file for file in EXPORTS.glob("*.json") if file.stem != "refund"]
    with spooled([EXPORTS / "openai.json", *files]) as spool:
        first, *others = (gist(recording)[1:] for recording in spool)
    assert first[1] and others == [first] * (len(files) - 1)


def test_the_example_in_the_docs_is_a_recording(read):
    page = (Path(__file__).parents[2] / "docs" / "recordings.md").read_text("utf-8")
    [recording] = read(page.split("```yaml")[1].split("```")[0], "refund.yaml")
    assert [call.arguments for call in recording.calls] == [{"order_id": "A-1001", "amount": 42.5}]
    [nested] = read(page.split("```yaml")[2].split("```")[0], "nested.yaml")
    assert nested.turns[0].steps[0].inner[0].turn.said == "Check A-1001"

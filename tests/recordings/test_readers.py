"""One conversation, with a call that failed, in the shape that each tool saves it."""

import json
from pathlib import Path

import pytest

from compare.recordings import jsonstream
from compare.recordings.spool import spooled
from shared.errors import InputError
from tests.replay.samples import assistant, calling, lines, result, user

EXPORTS = Path(__file__).parents[3] / "shared" / "inputs" / "recordings"
ARGS = {"pnr": "AB1"}
SYSTEM = {"role": "system", "content": "Help."}
CHAT = [SYSTEM, user("Hi"), calling(("c1", "find", ARGS)), result("c1", "Down"), assistant("Sorry")]
WHOLE = ("Help.", "Hi", [("find", ARGS, "Down")], "Sorry")


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="talk.json"):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_text(text, "utf-8")
        with spooled([tmp_path / name]) as shelf:
            assert not shelf.skipped
            return list(shelf)

    return read_content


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


KEEP_ERRORS = {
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
    "toolInvocations": assistant("a") | {"toolInvocations": [{"state": "call"}]},
    "steps": assistant("a") | {"steps": [{"done": CALL}]},
    "invalid_tool_calls": assistant("a") | {"invalid_tool_calls": [CALL]},
    "params": assistant("a") | {"tool_calls": [{"name": "find", "params": ARGS}]},
    "tool-call": assistant([{"type": "tool-call"}]),
    "tool_calls": user("a") | {"tool_calls": [CALL]},
    "functionCall": {"role": "model", "parts": [{"functionCall": CALL}]},
    "parts": assistant("a") | {"parts": [{"type": "tool-find", "input": ARGS}]},
    "web_search_call": {"type": "web_search_call"},
    "builtin-tool-call": pydantic("response", "builtin-tool-call"),
    "<tool_call>": {"from": "gpt", "value": "<tool_call>{}</tool_call>"},
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_may_hold_a_call_is_refused_by_name(read, name):
    with pytest.raises(InputError, match=f"message 2 has .*{name}.*; give OpenAI.*Langfuse"):
        read([user("Hi"), UNREAD[name], assistant("Done")])


def test_a_trace_without_messages_says_so(read):
    with pytest.raises(InputError, match="content capture"):
        read({"resourceSpans": [{"scopeSpans": [{"spans": OTLP[2:]}]}]})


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
    with spooled([EXPORTS / "openai.json", *files]) as shelf:
        first, *others = (gist(recording)[1:] for recording in shelf)
    assert first[1] and others == [first] * (len(files) - 1)


def test_the_example_in_the_docs_is_a_recording(read):
    page = (Path(__file__).parents[2] / "docs" / "recordings.md").read_text("utf-8")
    [recording] = read(page.split("```yaml")[1].split("```")[0], "refund.yaml")
    assert [call.arguments for call in recording.calls] == [{"order_id": "A-1001", "amount": 42.5}]

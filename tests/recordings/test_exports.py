"""What other tools export: HAR, LangSmith, Jaeger, Claude Code and Strands."""

import base64
import gzip
import json

import pytest

from compare.shared.errors import InputError
from compare.testing.project import is_recording
from compare.testing.recordings.spool import spooled
from compare.testing.workload import load_recording
from tests.recordings.test_cassettes import CHAT, KEY, URL, WHOLE, gist
from tests.replay.samples import assistant, calling, result, user

TOKEN = "shop-0123456789abcdef"
BOTH = ("Go", [("find", {"n": 1}, "found"), ("pay", {"n": 2}, "paid")], "Done")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def b64(raw):
    return base64.b64encode(raw).decode()


def chunks(raw, spell):
    packed = gzip.compress(raw)
    return json.dumps([spell(packed[:10]), spell(packed[10:])])


CONTENTS = {
    "text": lambda raw: {"text": raw.decode()},
    "base64": lambda raw: {"text": b64(raw), "encoding": "base64"},
    "polly": lambda raw: {"text": chunks(raw, b64), "encoding": "base64"},
    "polly-hex": lambda raw: {"text": chunks(raw, bytes.hex), "_isBinary": True},
    "left-out": lambda raw: {"size": len(raw)},
}


def entry(messages, form="text", url=URL, status=200, **headers):
    delta = messages[-1] | {
        "tool_calls": [call | {"index": 0} for call in messages[-1].get("tool_calls", ())]
    }
    event = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}]}
    raw = f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n".encode()
    headers = {":authority": "example.test", "authorization": f"Bearer {KEY}"} | headers
    request = {
        "method": "POST",
        "url": url,
        "headers": [{"name": name, "value": value} for name, value in headers.items()],
        "postData": {"text": json.dumps({"model": "m", "messages": messages[:-1]})},
    }
    return {"request": request, "response": {"status": status, "content": CONTENTS[form](raw)}}


def har(*entries):
    return {"log": {"version": "1.2", "pages": [], "entries": entries}}


@pytest.mark.parametrize("form", list(CONTENTS)[:-1])
def test_a_har_file_is_read_however_it_keeps_a_body(read, form):
    others = [entry(CHAT, url="https://shop.test/"), entry(CHAT, "left-out", status=0)]
    [recording] = read(har(*others, entry(CHAT[:2], form), entry(CHAT, form)), "a.har")
    assert gist(recording) == WHOLE


def test_no_key_or_cookie_of_any_exchange_is_read(read):
    said = f"{KEY} {TOKEN} {TOKEN[::-1]} at example.test"
    talk = entry([user(said), assistant("b")], cookie=f"id={TOKEN[::-1]}; theme=dark")
    [recording] = read(har(talk, entry(CHAT, url="https://shop.test/", authorization=TOKEN)))
    assert recording.turns[0].said == "[key] [key] [key] at example.test"


def run(messages, **fields):
    dumped = [{"lc": 1, "id": ["ChatMessage"], "kwargs": message} for message in messages]
    return {
        "run_type": "llm",
        "trace_id": "t",
        "inputs": {"messages": [dumped[:-1]]},
        "outputs": {"generations": [[{"text": "", "message": dumped[-1]}]]},
        "extra": {"invocation_params": {"tools": [{"name": "find", "description": "Finds."}]}},
    } | fields


ROOT = {"run_type": "chain", "trace_id": "t", "inputs": {}, "outputs": {"messages": CHAT}}
RUNS = [run(CHAT), run([user("Lost"), user("")], error="429", outputs=None), run(CHAT[:2])]
WRAPPED = {"inputs": {"messages": CHAT[:-1]}, "outputs": {"choices": [{"message": CHAT[-1]}]}}


@pytest.mark.parametrize(
    "export", [lines(ROOT, *RUNS), {"runs": RUNS}, ROOT | {"child_runs": RUNS}], ids=range(3)
)
def test_langsmiths_runs_are_one_conversation(read, export):
    [recording] = read(export)
    assert (gist(recording), recording.tools[0].description) == (WHOLE, "Finds.")


@pytest.mark.parametrize("alone", [ROOT, WRAPPED])
def test_a_graphs_run_or_a_clients_serves_alone(read, alone):
    assert list(map(gist, read(alone))) == [WHOLE]


def span(name, **tags):
    listed = [{"key": key.replace("__", "."), "value": value} for key, value in tags.items()]
    return {"traceID": "t", "spanID": name, "references": [], "tags": listed}


def model_span(*answers):
    calls = [
        {"type": "tool_call", "id": f"fc_{name}", "name": name, "arguments": arguments}
        for name, arguments, _ in BOTH[1]
    ]
    results = [{"type": "tool_call_response", "id": i, "response": text} for i, text in answers]
    sent = [
        {"role": "user", "parts": [{"type": "text", "content": "Go"}]},
        {"role": "assistant", "parts": calls},
        {"role": "tool", "parts": results},
    ]
    reply = [{"role": "assistant", "parts": [{"type": "text", "content": "Done"}]}]
    sides = {"gen_ai.input.messages": sent, "gen_ai.output.messages": reply}
    logs = [{"fields": [{"key": key, "value": json.dumps(side)}]} for key, side in sides.items()]
    return span("model") | {"logs": logs}


def jaeger(*spans):
    return {"data": [{"traceID": "t", "spans": spans, "processes": {}}], "errors": None}


@pytest.mark.parametrize(
    "answers",
    [
        [("fc_pay", [{"text": "paid"}]), ("fc_find", "found")],
        [("call_2", "paid"), ("fc_find", "found")],
    ],
)
def test_jaegers_spans_are_read_whatever_ids_the_results_have(read, answers):
    assert list(map(gist, read(jaeger(model_span(*answers))))) == [BOTH]


def test_results_that_nothing_tells_apart_are_not_guessed_at(read):
    with pytest.raises(InputError, match="give each result its call's id"):
        read(jaeger(model_span(("call_1", "paid"), ("call_2", "found"))))


def test_a_tools_span_says_whose_result_it_is_and_that_it_failed(read):
    names = {"gen_ai__tool__call__id": "call_2", "gen_ai__tool__name": "pay"}
    tool = span("tool", gen_ai__operation__name="execute_tool", error=True, **names)
    [recording] = read(jaeger(model_span(("call_2", "paid"), ("call_1", "found")), tool))
    assert gist(recording) == BOTH
    assert [one.is_error for one in recording.turns[0].steps[0].results] == [False, True]


def line(uuid, parent, content, reply=None, **fields):
    role = "assistant" if reply else "user"
    message = {"role": role, "content": content, "id": reply}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "message": message} | fields


def use(name, **arguments):
    return [{"type": "tool_use", "id": name, "name": name, "input": arguments}]


def answer(name, text):
    return [{"type": "tool_result", "tool_use_id": name, "content": text}]


PROMPT = {"type": "prompt_snapshot", "systemPrompt": ["Be brief."]}
TRANSCRIPT = [
    {"type": "summary", "leafUuid": "z"},
    line("meta", None, "A caveat", isMeta=True),
    line("command", "meta", "<command-name>/model</command-name>"),
    line("out", "command", "<local-command-stdout>Set</local-command-stdout>"),
    line("rewound", "out", "Stop"),
    line("stopped", "rewound", "Stopped", "m0"),
    line("go", "out", "Go"),
    line("find", "go", use("find", n=1), "m1"),
    line("pay", "find", use("pay", n=2), "m1"),
    line("paid", "pay", answer("pay", "paid")),
    line("found", "find", answer("find", "found")),
    {"type": "attachment", "uuid": "hook", "parentUuid": "found", "attachment": PROMPT},
    line("failed", "hook", "API Error", "m2", isApiErrorMessage=True),
    line("done", "failed", "Done", "m3"),
]


def test_a_transcript_is_its_last_branch_with_whole_replies(read):
    [recording] = read(lines(*TRANSCRIPT))
    assert (gist(recording), len(recording.turns[0].steps), recording.system) == (
        BOTH,
        2,
        "Be brief.",
    )


@pytest.mark.parametrize("place", ["talk.json", "agent-a1.jsonl", "talk/subagents/agent-a1.jsonl"])
def test_a_sidechain_runs_inside_its_call(read, tmp_path, place):
    own = {"isSidechain": True} | ({} if place == "talk.json" else {"agentId": "a1"})
    task = [] if place == "agent-a1.jsonl" else [line("s1", None, "Look", **own)]
    side = lines(*task, line("s2", "s1", "Seen", "m2", **own))
    (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / place).write_text(side)
    main = lines(
        line("go", None, "Go"),
        line("task", "go", use("Task", prompt="Look"), "m1"),
        line("back", "task", answer("Task", "Seen"), toolUseResult={"agentId": "a1"}),
        line("done", "back", "Done", "m3"),
    )
    [recording] = read(main + (side if place == "talk.json" else ""))
    [agent] = recording.turns[0].steps[0].inner
    assert (agent.turn.said, agent.turn.steps[0].reply.text) == ("Look", "Seen")


def session(folder, messages):
    held = folder / "session_one/agents/agent_default/messages"
    held.mkdir(parents=True)
    for number, text in enumerate(messages):
        message = {"role": ("user", "assistant")[number % 2], "content": [{"text": text}]}
        stored = {"message": message, "message_id": number, "redact_message": None}
        (held / f"message_{number}.json").write_text(json.dumps(stored))
    return held


@pytest.mark.parametrize("up", range(5))
def test_a_strands_session_is_read_in_order_from_any_of_its_folders(tmp_path, up):
    held = session(tmp_path, list("abcdefghijkl"))
    recording, has_more = load_recording([held, *held.parents][up])
    assert ([turn.said for turn in recording.turns], has_more) == (list("acegik"), False)


def test_a_strands_snapshot_has_its_prompt(tmp_path):
    held = tmp_path / "session/one/scopes/agent/default/snapshots"
    held.mkdir(parents=True)
    data = {"messages": CHAT, "system_prompt": [{"text": "Be brief."}]}
    (held / "snapshot_latest.json").write_text(json.dumps({"scope": "agent", "data": data}))
    recording, _ = load_recording(tmp_path)
    assert (gist(recording), recording.system) == (WHOLE, "Be brief.")


def test_a_folder_is_a_recording_if_it_has_sessions_and_no_settings(tmp_path):
    assert not is_recording(tmp_path)
    session(tmp_path, "ab")
    assert is_recording(tmp_path)
    (tmp_path / "compare.toml").touch()
    assert not is_recording(tmp_path)


def test_a_session_with_a_gap_is_refused(tmp_path):
    (session(tmp_path, "abcd") / "message_1.json").unlink()
    with pytest.raises(InputError, match=r"message_1\.json is missing"):
        load_recording(tmp_path)


@pytest.mark.parametrize(
    ("why", "content"),
    [
        ("without its body", har(entry(CHAT, "left-out"))),
        ("not a JSON object", json.dumps(har(entry(CHAT))).replace('"text": "{', '"text": "x')),
        ("no request to a model", har(entry(CHAT, url="https://shop.test/"))),
        ("lack inputs or outputs", run(CHAT, inputs=None)),
        ("child runs", ROOT | {"outputs": {}}),
        ("content capture", jaeger(span("model", gen_ai__request__model="m"))),
        ("line 9", lines(*TRANSCRIPT[:8]) + "{oops\n" + lines(*TRANSCRIPT[9:])),
        ("never replied", lines(*TRANSCRIPT[:5])),
    ],
    ids=range(8),
)
def test_a_known_export_is_refused_with_its_true_cause(read, why, content):
    with pytest.raises(InputError, match=why):
        read(content)


def test_ids_that_differ_in_a_written_file_are_still_damage(read):
    with pytest.raises(InputError, match="answers no call"):
        read([user("a"), calling(("c1", "find", {})), result("c2", "b")])


@pytest.mark.parametrize(
    "content",
    [
        "role,content\nuser,Hello\n",
        "PAR1\0\0",
        lines(*[{"type": "event_msg", "payload": {}}] * 2),
        {"messages": [{"type": "gemini", "text": "Hello"}]},
        {"spans": [{"span_data": {"type": "generation", "input": CHAT}}]},
        jaeger(span("query", db__system="postgresql")),
        None,
    ],
    ids=range(7),
)
def test_any_other_shape_is_called_unknown(tmp_path, content):
    path = tmp_path / "other.json"
    if content is None:
        path.mkdir()
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    whole_line = r"^[^\n;]* shape is unknown [^\n;]*; [^\n;]*--model standin --call 'TOOL=JSON'`$"
    with pytest.raises(InputError, match=whole_line), spooled([path]):
        pass
    with pytest.raises(InputError, match=whole_line):
        load_recording(path)

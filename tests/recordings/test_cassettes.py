"""VCR cassettes: every way of keeping a body, on every wire, and no key in what is read."""

import base64
import gzip
import json
import zlib

import pytest

from compare.core.system.yaml_files import as_yaml
from compare.shared.errors import InputError
from compare.testing.recordings.readers import cassettes
from tests.replay.samples import assistant, calling, result, user

KEY = "sk-live-0123456789"
CHAT = [user("¿Hola?"), calling(("c1", "find", {"n": 1})), result("c1", "Down"), assistant("Sí")]
URL = "https://example.test/openai/deployments/d/chat/completions?api-version=1"
FORMS = {
    "text": lambda raw: {"body": {"string": raw.decode()}},
    "gzip": lambda raw: {"body": {"string": gzip.compress(raw)}},
    "deflate": lambda raw: {"body": {"string": zlib.compress(raw)}},
    "base64": lambda raw: {"body": {"base64_string": base64.b64encode(raw).decode()}},
    "parsed": lambda raw: {"parsed_body": json.loads(raw)},
    "httpx": lambda raw: {"content": raw.decode()},
}


def exchange(sent, answer, form="text", url=URL, status=200):
    raw = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
    headers = {"Authorization": [f"Bearer {KEY}"], "x-api-key": ["Down"]}
    request = {"method": "POST", "uri": url, "headers": headers, "body": json.dumps(sent)}
    return {"request": request, "response": {"status": {"code": status}, **FORMS[form](raw)}}


def chat(messages, **how):
    stop = "tool_calls" if "tool_calls" in messages[-1] else "stop"
    answer = {"choices": [{"message": messages[-1], "finish_reason": stop}]}
    return exchange({"model": "m", "messages": messages[:-1]}, answer, **how)


def cassette(*exchanges):
    return as_yaml({"interactions": list(exchanges), "version": 1})


def gist(recording):
    [turn] = recording.turns
    calls = [(c.name, c.arguments, r.text) for step in turn.steps for c, r in step.answered()]
    return turn.said, calls, turn.steps[-1].reply.text


WHOLE = ("¿Hola?", [("find", {"n": 1}, "Down")], "Sí")


@pytest.mark.parametrize("form", FORMS)
def test_a_body_is_read_however_it_was_kept(read, form):
    others = [exchange({}, {}, url="https://shop.test/refunds"), chat(CHAT, status=429)]
    [recording] = read(cassette(chat(CHAT[:2], form=form), *others, chat(CHAT, form=form)), "a.yml")
    assert gist(recording) == WHOLE


def test_a_cassette_may_be_json_or_larger_than_yaml_by_hand(read):
    assert gist(*read({"version": 1, "interactions": [chat(CHAT)]})) == WHOLE
    page = exchange({}, "a" * 1_100_000, url="https://shop.test/")
    assert gist(*read(cassette(page, chat(CHAT)), "a.yaml")) == WHOLE


def test_a_history_that_the_server_kept_is_whole(read):
    call = {"type": "function_call", "call_id": "c1", "name": "find", "arguments": '{"n": 1}'}
    said = {"type": "message", **assistant([{"type": "output_text", "text": "Sí"}])}
    answer = {"type": "function_call_output", "call_id": "c1", "output": "Down"}
    steps = [({"input": "¿Hola?"}, call), ({"previous_response_id": "r0", "input": [answer]}, said)]
    steps += [({"previous_response_id": "r1", "input": "Again"}, said)]
    exchanges = [
        exchange(
            sent, {"id": f"r{n}", "status": "completed", "output": [item]}, url="/v1/responses"
        )
        for n, (sent, item) in enumerate(steps)
    ]
    [recording] = read(cassette(*exchanges), "a.yaml")
    assert [(t.said, len(t.steps)) for t in recording.turns] == [("¿Hola?", 2), ("Again", 1)]


def test_no_key_reaches_a_recording_even_from_a_body_or_in_pieces(read):
    deltas = [{"delta": {"content": KEY[:9]}}, {"delta": {"content": KEY[9:]}}]
    deltas += [{"delta": {}, "finish_reason": "stop"}]
    stream = "".join(f"data: {json.dumps({'choices': [delta]})}\n\n" for delta in deltas)
    sent = {"messages": [user(f"{KEY} and AIza-987654")]}
    recorded = exchange(sent, stream.encode(), url=f"{URL}&key=AIza-987654")
    assert gist(*read(cassette(recorded), "a.yaml")) == ("[key] and [key]", [], "[key]")


BROTLI = {"headers": {"Content-Encoding": ["br"]}, "body": {"string": b"\x1b\x03"}}


@pytest.mark.parametrize(
    ("cause", "recorded"),
    [
        ("only with errors, such as 401", exchange({}, {"error": {"message": KEY}}, status=401)),
        ("no request to a model", exchange({}, {}, url=f"https://shop.test/?key={KEY}")),
        ("record request bodies", exchange(None, {})),
        ("compressed with br", chat(CHAT) | {"response": BROTLI}),
        ("over the limit", exchange({"messages": CHAT}, b" " * 20_000, "gzip")),
    ],
)
def test_a_refusal_names_the_cause_and_no_key(read, monkeypatch, cause, recorded):
    monkeypatch.setattr(cassettes, "MAX_VALUE_CHARS", 10_000)
    with pytest.raises(InputError, match=cause) as refusal:
        read(cassette(recorded), "a.yaml")
    assert KEY not in str(refusal.value)

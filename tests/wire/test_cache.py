"""The stand-in's prompt cache, against the providers' rules and their recorded answers."""

import json

import httpx
import pytest

from compare.core.evidence.events import Exchange
from compare.core.evidence.messages import Completion, Text
from compare.core.wire import cache, sse
from compare.core.wire.prompts import inspect
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.reception import Reception, parsed
from compare.core.wire.tokens import input_tokens
from tests.wire.test_agreement import RECORDED

MARK = {"cache_control": {"type": "ephemeral"}}
RULES = "Be brief, and be kind. " * 300


def chat(turns, system=RULES, model="claude-sonnet-4-6", **more):
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": f"Message {n}. " * 9} for n in range(turns)]
    if model.startswith("gpt"):
        return {
            "model": model,
            "messages": [{"role": "system", "content": system}, *messages],
        } | more
    return {"model": model, "max_tokens": 9, "system": system, "messages": messages} | more


def play(*bodies, wire="anthropic"):
    """Of the last: the tokens read, written and in all."""
    kept = cache.PromptCache()
    for body in bodies:
        total = input_tokens(inspect(wire, json.dumps(body)).prompt)
        used = kept.use(PROTOCOLS[wire].prefixes(body, None), total)
    return (*used, total)


def test_anthropic_caches_nothing_unasked_or_under_the_models_minimum():
    assert play(chat(1), chat(3))[:2] == (0, 0)
    assert play(*[chat(1, "Be brief.", **MARK)] * 2)[:2] == (0, 0)
    assert play(*[chat(1, model="claude-haiku-4-5", **MARK)] * 2)[:2] == (0, 0)


def test_anthropic_reads_what_it_wrote_and_writes_the_rest():
    _, first, _ = play(chat(1, **MARK))
    read, written, total = play(chat(1, **MARK), chat(3, **MARK))
    assert (read, read + written) == (first, total - 3)


def test_anthropic_looks_back_twenty_blocks():
    assert play(chat(1, **MARK), chat(20, **MARK))[0]
    assert not play(chat(1, **MARK), chat(21, **MARK))[0]


@pytest.mark.parametrize(
    ("change", "keeps_system"),
    [
        ({"tool_choice": {"type": "none"}}, True),
        ({"thinking": {"type": "adaptive"}}, True),
        ({"tools": [{"name": "t", "input_schema": {"type": "object"}}]}, False),
        ({"model": "claude-sonnet-4-5"}, False),
    ],
)
def test_a_change_spoils_its_own_level_and_those_after_it(change, keeps_system):
    system = [{"type": "text", "text": RULES, **MARK}]
    of_system = play(chat(3, system))[1]
    read, _, _ = play(chat(3, system, **MARK), chat(3, system, **MARK) | change)
    assert read == (of_system if keeps_system else 0)


@pytest.mark.parametrize(("ttl", "lasts"), [("5m", False), ("1h", True)])
def test_an_entry_expires(monkeypatch, ttl, lasts):
    monkeypatch.setattr(cache, "monotonic", iter([0, 301]).__next__)
    body = chat(1, cache_control={"type": "ephemeral", "ttl": ttl})
    assert bool(play(body, body)[0]) == lasts


def test_older_openai_models_read_any_shared_beginning_in_steps():
    asked = [chat(1, RULES + today, "gpt-4o") for today in ("Monday", "Friday")]
    read, written, total = play(*asked, wire="openai")
    assert (read % 128, written) == (0, 0)
    assert total - 300 < read < total
    assert not play(asked[0], chat(1, "Friday" + RULES, "gpt-4o"), wire="openai")[0]


def test_newer_openai_models_read_only_where_they_wrote():
    first, other = (chat(1, RULES + today, "gpt-5.6") for today in ("", "Friday"))
    written = play(first, wire="openai")[1]
    assert play(first, chat(3, model="gpt-5.6"), wire="openai")[0] == written > 0
    assert not play(first, other, wire="openai")[0]
    unmarked = first | {"prompt_cache_options": {"mode": "explicit"}}
    assert play(unmarked, unmarked, wire="openai")[:2] == (0, 0)


def reported(wire, body, stream=None):
    reception = Reception(Exchange(wire, "", ""))
    if stream:
        for event in sse.split_events(stream.encode() + b"\n\n")[0]:
            reception.take_event(event, parsed(sse.data_of(event)))
        reception.end_stream()
    else:
        reception.take_body(200, b"", body)
    said = reception.exchange
    return said.cache_read_tokens, said.cache_write_tokens, said.input_tokens


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", ["anthropic", "openai", "responses"])
async def test_usage_shows_the_cache_and_the_same_total(mount, wire, stream):
    body = {
        "anthropic": chat(1, **MARK),
        "openai": chat(1, model="gpt-5.6")
        | ({"stream_options": {"include_usage": True}} if stream else {}),
        "responses": {"model": "gpt-5.6", "instructions": RULES, "input": "Hello"},
    }[wire] | {"stream": stream}
    total, mounted = play(body, wire=wire)[2], await mount(Completion((Text("Hi"),), "end"))
    async with httpx.AsyncClient(base_url=mounted.origin) as client:
        for used in [(0, total - 3), (total - 3, 0)]:
            answer = await client.post(PROTOCOLS[wire].path, json=body)
            assert reported(wire, parsed(answer.text), stream and answer.text) == (*used, total)


def before_the_last_reply(body):
    messages = body["messages"]
    last = max((n for n, one in enumerate(messages) if one["role"] == "assistant"), default=None)
    return body | {"messages": messages[:last]}


@pytest.mark.skipif(not RECORDED.exists(), reason="the recorded exchanges are not on this machine")
def test_the_cache_reads_and_writes_where_the_providers_did():
    """The totals are the providers' own, since the stand-in has no tokeniser."""
    cassettes = {}
    for name in ("exchanges.jsonl", "responses.jsonl"):
        for one in map(json.loads, (RECORDED / name).read_text(encoding="utf-8").splitlines()):
            if one["request"] and one["status"] == 200:
                file, index = one["source"].split("#")
                used = reported(one["wire"], one["response"], one["stream"])
                cassettes.setdefault(file, {})[int(index)] = (one["wire"], one["request"], used)
    agree, differ = [], []
    for file, exchanges in cassettes.items():
        kept = cache.PromptCache()
        for index, (wire, body, (read, written, total)) in exchanges.items():
            prefixes = PROTOCOLS[wire].prefixes
            asked = prefixes(body, None)
            if read and index == 0:  # The authors had run it before, so the cache was warm.
                for _, earlier, used in exchanges.values():
                    kept.use(prefixes(earlier, None), used[2])
            elif read and index - 1 not in exchanges:  # The request before it was not kept.
                earlier = prefixes(before_the_last_reply(body), None)
                kept.use(earlier, total * earlier.chars[-1] // asked.chars[-1])
            ours = kept.use(asked, total)
            if asked.is_asked or read or written or any(ours):
                same = (bool(read), bool(written)) == tuple(map(bool, ours))
                (agree if same else differ).append(f"{file.rpartition('/')[2]}#{index}")
    assert differ == [
        # Its total is of hidden tokens, which do not count towards the minimum.
        "test_openai_responses_reasoning_mode_pro.yaml#0",
        # OpenAI read the reasoning that it had just written. The stand-in keeps only requests.
        "test_openai_responses_thinking_with_tool_calls.yaml#1",
    ]
    assert len(agree) == 23

"""Reading recordings: formats, layouts, quirks, damage and limits."""

import gzip
import json
import tracemalloc
from collections import Counter

import pytest

from compare.core.evidence.messages import Text, ToolCall, ToolResult
from compare.shared.errors import InputError
from compare.testing.recordings import jsonstream
from compare.testing.recordings.spool import spooled
from tests.replay.samples import (
    ANTHROPIC,
    FOUND,
    OPENAI,
    QUIRKY,
    SYSTEM,
    TAU,
    TAU2,
    TRANSCRIPTS,
    assistant,
    calling,
    lines,
    result,
    user,
)

PRETTY = json.dumps(OPENAI, indent=2, ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def read_content(content, limit=None):
        path = tmp_path / "talk.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with spooled([path], limit) as spool:
            return list(spool), {s.conversation: s.reason for s in spool.skipped}

    return read_content


LAYOUTS = {
    "openai": PRETTY,
    "openai-request": json.dumps({"model": "m", "messages": OPENAI}),
    "a-message-a-line": lines(*OPENAI),
    "a-list-a-line": lines(OPENAI),
    "lists": json.dumps([OPENAI]),
    "anthropic": json.dumps(ANTHROPIC),
    "tau": json.dumps(TAU),
    "tau2": json.dumps(TAU2),
    "tau2-info-last": json.dumps(dict(reversed(TAU2.items()))),
    "bom-crlf": PRETTY.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": PRETTY.encode("utf-16"),
    "utf-32-be": f"\ufeff{PRETTY}".encode("utf-32-be"),
    "windows-1252": PRETTY.encode("cp1252"),
    "capitals": PRETTY.replace('"user"', '"User"'),
    "gzip": gzip.compress(PRETTY.encode(), mtime=0),
}


@pytest.mark.parametrize("chunk", [1, 65536])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_format_reads_the_same(read, monkeypatch, layout, chunk):
    monkeypatch.setattr(jsonstream, "_CHUNK", chunk)
    [recording], skipped = read(LAYOUTS[layout])
    first, second = recording.turns
    assert (recording.system, first.said, second.said) == (SYSTEM, "¿Mi reserva?", "Gracias")
    assert [(step.reply.parts, step.results) for step in first.steps] == [
        (
            (Text("Un momento."), ToolCall("id_1", "find", {"pnr": "AB1"})),
            (ToolResult("id_1", FOUND),),
        ),
        ((Text("Aquí está."),), ()),
    ]
    assert not skipped


@pytest.mark.parametrize("quirk", QUIRKY)
def test_a_quirk_is_named(read, quirk):
    [recording], _ = read(json.dumps(QUIRKY[quirk]))
    assert quirk in recording.quirks


def test_schemas_fit_every_recorded_call(read):
    declared = {
        "properties": {"n": {"type": "string"}, "y": {"type": "boolean"}},
        "required": ["n", "y"],
    }
    tools = [{"name": "f", "description": "Does f.", "input_schema": declared}, {"name": "idle"}]
    [recording], _ = read(json.dumps({"messages": QUIRKY["no-system-prompt"], "tools": tools}))
    used, idle = recording.tools
    types = {name: kind.get("type") for name, kind in used.parameters["properties"].items()}
    assert types == {"n": "number", "y": "boolean", "x": None, "gone": "string"}
    assert (used.description, used.parameters["required"], idle.name) == ("Does f.", ["n"], "idle")


BAD_CALL = {"id": "a", "function": {"name": "f", "arguments": '{"a": 1'}}
DAMAGED = [
    ("neither a list", 7),
    ("no list of messages", {"messages": None}),
    ("message 2 has no 'role' field", [user("a"), {"content": "b"}]),
    ("message 1 has a field of the wrong type", [user(5), assistant("b")]),
    ("unknown role 'robot'", [user("a"), {"role": "robot"}]),
    ("not a JSON object", [user("a"), assistant(None) | {"tool_calls": [BAD_CALL]}]),
    ("NaN", [user("a"), calling(("a", "f", {"n": float("nan")})), result("a")]),
    ("f has no result", [user("a"), calling(("a", "f", {})), user("b"), assistant("c")]),
    ("answers no call", [user("a"), assistant("b"), result("z"), assistant("c")]),
    ("no user message that the assistant answered", [user("a")]),
    ("2,000 messages", [user("a"), assistant("b")] * 1001),
    ("1,000,000 tokens", [user("a" * 4_000_001), assistant("b")]),
]


@pytest.mark.parametrize(("why", "damaged"), DAMAGED, ids=[why for why, _ in DAMAGED])
@pytest.mark.parametrize("layout", [lambda *all: json.dumps(all), lines], ids=["json", "jsonl"])
def test_a_damaged_conversation_is_named_and_skipped(read, layout, why, damaged):
    recordings, skipped = read(layout(OPENAI, damaged, OPENAI))
    assert [recording.name for recording in recordings] == ["talk.json#1", "talk.json#3"]
    assert why in skipped["talk.json#2"]


@pytest.mark.parametrize("record", [OPENAI, ANTHROPIC])
def test_a_line_cut_anywhere_costs_only_that_line(read, record):
    whole = json.dumps(record)
    for end in range(1, len(whole)):
        recordings, skipped = read(f"{whole}\n{whole[:end]}\n{whole}\n")
        assert [r.name for r in recordings] == ["talk.json#1", "talk.json#3"], whole[:end]
        assert list(skipped) == ["talk.json#2"]


def test_a_file_cut_short_keeps_its_whole_conversations(read):
    recordings, skipped = read(json.dumps(TAU * 3, indent=1)[:-100])
    assert len(recordings) == 2
    assert "nothing after it was read" in skipped["talk.json#3"]


def test_the_limit_counts_what_can_be_played(read):
    recordings, _ = read(lines(7, OPENAI, OPENAI, OPENAI), limit=2)
    assert [recording.name for recording in recordings] == ["talk.json#2", "talk.json#3"]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("", "no conversation"),
        ("a,b\n1,2\n", "line 1: not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (lines(*OPENAI[:3]) + "{oops\n" + lines(*OPENAI[3:]), "line 4"),
        (b"[\x81\xff", "save it as UTF-8"),
        (gzip.compress(PRETTY.encode(), mtime=0)[:-20], "damaged archive"),
        ('{"schema": 2, "runs": []}', "newer release"),
    ],
    ids=range(7),
)
def test_an_unusable_file_is_refused_with_the_cause(read, content, why):
    with pytest.raises(InputError, match=why):
        read(content)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(jsonstream.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="1 GiB"), spooled([tmp_path / "huge.json"]):
        pass


def test_a_value_over_the_limit_is_named(read, monkeypatch):
    monkeypatch.setattr(jsonstream, "MAX_VALUE_CHARS", 1000)
    recordings, skipped = read(lines(OPENAI, [user("a" * 1000), assistant("b")], OPENAI))
    assert len(recordings) == 2
    assert "over the limit" in skipped["talk.json#2"]


def test_reading_takes_far_less_memory_than_the_file(tmp_path):
    path = tmp_path / "long.json"
    path.write_text(json.dumps([[user("a" * 20_000), assistant("b")]] * 400))
    tracemalloc.start()
    try:
        with spooled([path]) as spool:
            assert sum(1 for _ in spool) == 400
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(not TRANSCRIPTS.exists(), reason=f"no recordings at {TRANSCRIPTS}")
def test_the_real_transcripts_are_read_whole():
    kinds = Counter()
    with spooled(sorted(TRANSCRIPTS.glob("*.json"))) as spool:
        assert (len(spool), spool.skipped) == (150, [])
        for recording in spool:
            kinds.update(p.kind for t in recording.turns for s in t.steps for p in s.reply.parts)
    assert kinds["call"] == 371 + 432 + 282
    assert kinds["thinking"] > 0

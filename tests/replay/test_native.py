"""A correct loop is never blamed: not for a quirk, a real transcript or a run of our own."""

import json

import pytest

from compare.core import results
from compare.lab.extras.replay.rows import summarise
from compare.testing.recordings.spool import spooled
from tests.replay.samples import QUIRKY, TRANSCRIPTS, lines

NATIVE = ("--impl", "native", "--profile", "hardened")


def blamed(printed):
    return [row for row in printed["results"] if row["verdict"] != "faithful"]


@pytest.mark.parametrize(
    "flags", [(), ("--wire", "openai", "--stream"), ("--wire", "responses")], ids=str
)
def test_quirks_are_not_blamed_on_the_framework(compare, tmp_path, flags):
    (tmp_path / "quirks.jsonl").write_text(lines(*QUIRKY.values(), {"messages": 3}))
    saved = tmp_path / "saved.json.xz"
    code, printed = compare("replay", tmp_path / "quirks.jsonl", *NATIVE, *flags, "--save", saved)
    assert (code, blamed(printed), len(printed["results"])) == (0, [], len(QUIRKY))
    assert [s["conversation"] for s in printed["skipped"]] == [f"quirks.jsonl#{len(QUIRKY) + 1}"]
    assert results.load(saved)["results"] == printed["results"]
    calls = dict(zip(QUIRKY, (row["tool_calls"] for row in printed["results"]), strict=True))
    assert (calls["unanswered-last-call"], calls["repeated-call-id"]) == (0, 12)
    assert printed["note"].startswith("No tool call was tested in quirks.jsonl#1 and 4 more")


@pytest.mark.parametrize("wire", ["anthropic", "responses"])
def test_a_run_of_our_own_replays(compare, tmp_path, wire):
    saved, shown = tmp_path / "saved.json.gz", tmp_path / "shown.json"
    _, ran = compare("run", "--impl", "native", "--wire", wire, "--save", saved)
    shown.write_text(json.dumps(ran))
    _, printed = compare("replay", saved, shown, *NATIVE)
    assert [(row["verdict"], row["llm_calls"]) for row in printed["results"]] == [
        ("faithful", 7)
    ] * 2
    with spooled([saved]) as spool:
        [recording] = spool
    assert all(p.kind != "thinking" for s in recording.turns[0].steps for p in s.reply.parts)
    assert "flight-change agent" in recording.system
    assert "receipt_id" in recording.turns[1].steps[0].results[0].text


@pytest.mark.skipif(not TRANSCRIPTS.exists(), reason=f"no recordings at {TRANSCRIPTS}")
def test_real_transcripts_are_faithful(compare):
    code, printed = compare("replay", *TRANSCRIPTS.glob("*.json"), *NATIVE, "--limit", 4)
    assert (code, blamed(printed), len(printed["results"])) == (0, [], 12)


def test_tokens_are_compared_only_where_both_finished():
    def row(impl, conversation, verdict, tokens):
        counts = {"llm_calls": 3, "recorded_llm_calls": 2, "side_requests": 0}
        named = {"impl": impl, "profile": "stock", "wire": "openai", "conversation": conversation}
        return named | counts | {"verdict": verdict, "differences": [], "input_tokens": tokens}

    rows = [row("native", name, "faithful", 100) for name in "ab"]
    _, other = summarise([*rows, row("x", "a", "altered", 150), row("x", "b", "broken", 5)])
    assert (other.input_tokens_over_native, other.extra_llm_calls) == (1.5, 1)

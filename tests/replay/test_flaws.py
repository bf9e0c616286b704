"""Each way of being wrong gets its verdict and its name, and no other."""

from pathlib import Path

import pytest

from compare.core.evidence.messages import Message, Text, ToolCall
from compare.lab.extras.replay.differences import BROKEN, KINDS, compare_history
from tests.replay.samples import FOUND, assistant, calling, lines, result, user

FLAWS = {
    "none": set(),
    "renames tools": {"tool-renamed"},
    "wraps the prompt": {"system-prompt-changed"},
    "runs tools twice": {"tool-run-unasked"},
    "lowercases arguments": {"tool-arguments-changed"},
    "makes results up": {"tool-not-run", "result-rewritten"},
    "sends a repr": {"result-rewritten"},
    "forgets everything": {
        "user-text-dropped",
        "assistant-text-dropped",
        "tool-history-dropped",
        "thinking-dropped",
    },
    "forgets tools": {"tool-history-dropped"},
    "drops thinking": {"thinking-dropped"},
    "changes ids": {"call-rewritten"},
    "reverses blocks": {"history-reordered"},
    "wraps messages": {"user-text-rewritten"},
    "nags": {"user-text-added"},
    "pads messages": {"whitespace-changed"},
    "plans first": {"extra-llm-call"},
    "asks twice": {"extra-llm-call"},
    "keeps the last block": {"reply-changed"},
    "forgets results": {"refused", "raised"},
    "dies": {"raised"},
    "never stops": {"stalled", "extra-llm-call"},
}
TALK = [
    user("Where is my booking?"),
    calling(("id_1", "find", {"pnr": "AB1"}), ("id_2", "note", {}), words="One moment.")
    | {"thinking_blocks": [{"type": "thinking", "thinking": "Look it up.", "signature": "Ev1"}]},
    result("id_1", FOUND),
    result("id_2", ""),
    assistant([{"type": "text", "text": "Found it. "}, {"type": "text", "text": "Anything else?"}]),
    user("Yes, the other one"),
    calling(("id_3", "find", {"pnr": "CD2"})),
    result("id_3", '{"passenger": "Paredes"}'),
    assistant("Goodbye."),
]
HISTORY_FLAWS = {
    "assistant-text-rewritten": [Text("Your booking is …")],
    "assistant-text-added": [Text("Your booking is on the 17th."), Text("Thinking aloud.")],
    "call-added": [Text("Your booking is on the 17th."), ToolCall("x", "find", {})],
}


@pytest.fixture(scope="module")
def played(compare, tmp_path_factory):
    file = tmp_path_factory.mktemp("flaws") / "flaws.jsonl"
    file.write_text(lines(*({"system": flaw, "messages": TALK} for flaw in FLAWS)))
    return compare("replay", file, "--impl", Path(__file__).parent / "flawed", "--profile", "stock")


def test_each_flaw_is_caught_and_named(played):
    code, printed = played
    rows = dict(zip(FLAWS, printed["results"], strict=True))
    assert {flaw: {d["kind"] for d in row["differences"]} for flaw, row in rows.items()} == FLAWS
    for flaw, kinds in FLAWS.items():
        expected = "broken" if kinds & set(BROKEN) else "altered" if kinds else "faithful"
        assert rows[flaw]["verdict"] == expected
    assert rows["wraps messages"]["differences"][0]["detail"] == 'turn 1: sent as "Task: {…}"'
    [summary] = printed["summary"]
    assert (code, summary["faithful"], summary["broken"], summary["extra_llm_calls"]) == (
        1,
        1,
        3,
        2,
    )
    assert summary["input_tokens_over_native"] is None


def test_the_scenarios_miniatures_are_caught_too(compare, miniature, tmp_path):
    caught = {
        "Sound": None,
        "DoesNothing": "tool-not-run",
        "ForgetsHistory": "user-text-dropped",
        "StopsAtText": "tool-not-run",
        "DropsThinking": "thinking-dropped",
        "KeepsTheLastBlock": "reply-changed",
    }
    (tmp_path / "talk.jsonl").write_text(lines(TALK))
    impls = [f"--impl={miniature(flaw)}" for flaw in caught]
    _, printed = compare("replay", tmp_path / "talk.jsonl", *impls, "--profile", "hardened")
    for kind, row in zip(caught.values(), printed["results"], strict=True):
        kinds = [difference["kind"] for difference in row["differences"]]
        assert kind in kinds if kind else not kinds, row


@pytest.mark.parametrize("kind", HISTORY_FLAWS)
def test_changes_to_the_models_own_words(kind):
    recorded = [Message("assistant", (Text("Your booking is on the 17th."),))]
    found = compare_history(recorded, [Message("assistant", tuple(HISTORY_FLAWS[kind]))])
    assert [difference.kind for difference in found] == [kind]


def test_every_kind_is_shown_here_and_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "replay.md").read_text(encoding="utf-8")
    assert set(HISTORY_FLAWS).union(*FLAWS.values()) == set(KINDS)
    assert [kind for kind in KINDS if f"`{kind}`" not in manual] == []

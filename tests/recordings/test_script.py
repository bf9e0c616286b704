"""The script places a request by the shape of its history."""

import json
from itertools import groupby

import pytest

from compare.evidence.messages import Message, Prompt, Text, ToolCall, ToolResult, ToolSpec
from compare.recordings.playback import NOT_RECORDED
from compare.recordings.quirks import smooth
from compare.recordings.recording import Entry
from compare.recordings.script import GIVING_UP, Script

TOOLS = tuple(ToolSpec(name, "", {}) for name in ("open", "pay", "mail"))


def user(text):
    return [("user", Text(text))]


def model(text):
    return [("assistant", Text(text))]


def ran(*calls):
    """Calls that are made together, each as its name, its arguments and its result."""
    asked = [("assistant", ToolCall(f"c{at}", *call[:2])) for at, call in enumerate(calls)]
    return asked + [("user", ToolResult(f"c{at}", call[2])) for at, call in enumerate(calls)]


def grouped(kind, pieces):
    parts = (part for piece in pieces for part in piece)
    return [kind(role, tuple(p for _, p in run)) for role, run in groupby(parts, lambda p: p[0])]


def reply(recorded, *history, turn=None, **asked):
    script = Script(smooth("test", grouped(Entry, recorded), []))
    prompt = Prompt(
        "openai",
        "m",
        "Another prompt.",
        tuple(grouped(Message, history)),
        **({"tools": TOOLS} | asked),
    )
    said = script.cue(prompt, turn).reply
    return [(call.name, call.arguments) for call in said.calls] or said.text


OPEN = ("open", {}, '{"ticket": "T-100", "due": 5}')
PAY = ("pay", {"ticket": "T-100", "due": 5}, "Paid as P-1 at 10:00")
MAIL = ("mail", {"receipt": "P-1"}, "sent")
ONE = [user("help"), ran(OPEN), model("Pay?"), user("yes"), ran(PAY), ran(MAIL), model("Done.")]
TWICE = [user("pay"), ran(PAY), model("Paid."), user("pay"), ran(PAY), model("Paid again.")]


def test_it_carries_on_with_the_ids_that_the_real_tools_gave():
    history = [user("help"), ran(("open", {}, '{"ticket": "T-7", "due": 9}')), *ONE[2:4]]
    paying = ("pay", {"ticket": "T-7", "due": 9})
    assert reply(ONE, *history) == [paying]
    history.append(ran((*paying, "Paid as P-88 at 11:31")))
    assert reply(ONE, *history) == [("mail", {"receipt": "P-88"})]


@pytest.mark.parametrize(
    "result",
    ["Error: down", "KeyError: 'x'", '{"error": "no"}', '{"ok": false}', "The tool failed."],
)
def test_a_call_that_failed_is_made_again_but_not_for_ever(result):
    failed = ran((*PAY[:2], result))
    assert reply(ONE, *ONE[:4], failed) == [PAY[:2]]
    assert reply(ONE, *ONE[:4], failed, failed, failed) == GIVING_UP
    assert reply(ONE, *ONE[:4], failed, failed, failed, model(GIVING_UP), user("yes")) == [PAY[:2]]


@pytest.mark.parametrize("result", ["OK!", "", '{"error": null}', "Error: it was already paid"])
def test_a_call_that_went_well_in_other_words_is_not(result):
    assert reply(ONE, *ONE[:4], ran((*PAY[:2], result))) == [MAIL[:2]]


def test_a_call_that_failed_in_the_recording_too_is_part_of_the_script():
    recorded = [user("pay"), ran((*PAY[:2], "Error: declined")), model("Sorry.")]
    assert reply(recorded, user("pay"), ran((*PAY[:2], "Error: no funds"))) == "Sorry."


@pytest.mark.parametrize(
    "history",
    [
        [user("yes")],
        [user("help"), model("Pay?"), user("yes")],
        [user("Context: none"), user("Customer: help\nYou: Pay?\nCustomer: yes\nYou:")],
        [user("I need a hand"), ran(OPEN), model("Pay?"), user("go on")],
    ],
    ids=["no history", "no results", "one transcript", "other words"],
)
def test_the_turn_is_found_in_whatever_history_is_kept(history):
    assert reply(ONE, *history) == reply(ONE, *history, turn=1) == [PAY[:2]]


def test_a_message_that_comes_again_goes_on_where_the_turn_stood():
    assert reply(ONE, *ONE[:5], user("yes")) == [MAIL[:2]]
    assert reply(ONE, *ONE, user("yes")) == "Done."


def test_the_same_words_twice_are_two_turns_only_once_the_first_has_ended():
    assert reply(TWICE, *TWICE[:2], user("pay")) == "Paid."
    assert reply(TWICE, user("pay"), model("Sorry, try again."), *TWICE[:4]) == [PAY[:2]]
    assert reply(TWICE, *TWICE[:5]) == "Paid again."
    assert reply(TWICE, *TWICE[:2], turn=1) == "Paid again."


def test_a_call_that_is_doubled_does_not_stand_for_the_next_one():
    recorded = [user("pay"), ran(PAY), ran(PAY), model("Done.")]
    assert reply(recorded, user("pay"), ran(PAY, PAY)) == [PAY[:2]]


def test_of_calls_made_together_only_the_failed_one_is_made_again():
    recorded = [user("go"), ran(PAY, MAIL), model("Done.")]
    assert reply(recorded, user("go"), ran(MAIL, (*PAY[:2], "Error"))) == [PAY[:2]]


def test_what_was_trimmed_or_retold_as_text_is_not_done_again():
    assert reply(ONE, user("A summary."), ran(MAIL), turn=1) == "Done."
    assert reply(ONE, user("yes"), user(f"The tool said: {PAY[2]}")) == [MAIL[:2]]


def test_a_side_request_gets_no_call_and_fits_its_schema():
    assert reply(ONE, user("Give a title to: help"), tools=()) == NOT_RECORDED
    schema = {"properties": {"safe": {"type": "boolean"}}, "required": ["safe"]}
    assert json.loads(reply(ONE, user("help"), tools=(), output_schema=schema)) == {"safe": False}

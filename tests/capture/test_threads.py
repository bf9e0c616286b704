"""A run's requests become a recording with each conversation apart, and that plays them again."""

import pytest

from compare.core.evidence.events import Exchange, Replied, Said
from compare.core.evidence.messages import Completion, Text, ToolCall
from compare.testing.capture import writing
from compare.testing.recordings.formats import read_conversation
from compare.testing.recordings.script import Script
from tests.recordings.test_script import model, offering, ran, request, user

HELP = user("Refund both.")
DESK = {"system": "You are the desk.", "tools": offering("ask", "transfer")}
BILLING = {"system": "Billing pays things back.", "tools": offering("pay")}
ASKS = [("ask", {"task": f"Pay back K-{n}."}, f"K-{n} is paid.") for n in (1, 2)]
PAYS = [("pay", {"order": f"K-{n}"}, f"R-{n}") for n in (1, 2)]
TASKS = [user(ask[1]["task"]) for ask in ASKS]
TRANSFER = ("transfer", {}, "ok")
RETOLD = [model("Calling {'name': 'pay', 'order': 'K-1'}"), user("Observation:\nR-1")]

RUNS = {
    "two sub-agents at once": [
        (request(HELP, **DESK), ASKS),
        (request(TASKS[1], **BILLING), PAYS[1:]),
        (request(TASKS[0], **BILLING), PAYS[:1]),
        (request(TASKS[0], ran(PAYS[0]), **BILLING), ASKS[0][2]),
        (request(TASKS[1], ran(PAYS[1]), **BILLING), ASKS[1][2]),
        (request(HELP, ran(*ASKS), **DESK), "Done."),
    ],
    "a hand-off": [
        (request(HELP, **DESK), [TRANSFER]),
        (request(HELP, ran(TRANSFER), **BILLING), PAYS[:1]),
        (request(HELP, ran(TRANSFER), ran(PAYS[0]), **BILLING), "Done."),
    ],
    "a hand-off that drops the calls": [
        (request(HELP, **DESK), [TRANSFER]),
        (request(HELP, system="You only talk.", tools=()), "Done."),
    ],
    "a router and a title": [
        (request(HELP, system="Choose a route.", tools=()), "billing"),
        (request(HELP, **BILLING), PAYS[:1]),
        (request(HELP, ran(PAYS[0]), **BILLING), "Done."),
        (request(HELP, model("Done."), user("A title?"), system="", tools=()), "Refunds"),
    ],
    "results as text": [
        (request(HELP, **BILLING), PAYS[:1]),
        (request(HELP, *RETOLD, **BILLING), "Done."),
    ],
}


def completion(said):
    if isinstance(said, str):
        return Completion((Text(said),), "end")
    return Completion(tuple(ToolCall("", *call[:2]) for call in said), "tool_use")


def recorded(run, monkeypatch):
    monkeypatch.setattr(writing, "prompt_of", lambda exchange: run[int(exchange.request)][0])
    exchanges = [
        Exchange("openai", "", str(at), reply=completion(said)) for at, (_, said) in enumerate(run)
    ]
    events = [Said("t", "Refund both."), *exchanges, Replied("t", "Done.")]
    return read_conversation("made", writing.recording_of(events))


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_each_request_gets_its_own_reply_again(run, monkeypatch):
    script = Script(recorded(run, monkeypatch))
    replies = [script.decide(prompt, 0).reply for prompt, _ in run]
    assert replies == [completion(said) for _, said in run]


def test_a_sub_agents_calls_are_kept_inside_the_call_that_it_ran_in(monkeypatch):
    asking, _ = recorded(RUNS["two sub-agents at once"], monkeypatch).turns[0].steps
    assert [(one.turn.said, one.turn.steps[0].results[0].text) for one in asking.inner] == [
        ("Pay back K-1.", "R-1"),
        ("Pay back K-2.", "R-2"),
    ]


def test_a_reply_that_the_program_did_not_take_is_left_out(monkeypatch):
    again = request(HELP, model("Hm"), user("Answer properly."), **DESK)
    [turn] = recorded([(request(HELP, **DESK), "Hm"), (again, "Done.")], monkeypatch).turns
    assert ([step.reply.text for step in turn.steps], turn.inner) == (["Done."], ())

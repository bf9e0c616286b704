"""The script places a request by the shape of its history."""

import cProfile
import json
from itertools import groupby

import jsonschema
import pytest

from compare.core.evidence.messages import Message, Prompt, Text, ToolCall, ToolResult, ToolSpec
from compare.testing.recordings.playback import NOT_RECORDED
from compare.testing.recordings.quirks import smooth
from compare.testing.recordings.recording import FileMessage, Transcript
from compare.testing.recordings.script import GIVING_UP, Script, successes_of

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


def recording_of(recorded):
    return (
        recorded
        if hasattr(recorded, "turns")
        else smooth("test", grouped(FileMessage, recorded), [])
    )


def request(*history, system="Another prompt.", tools=TOOLS, **asked):
    return Prompt("openai", "m", system, tuple(grouped(Message, history)), tools, **asked)


def shown(decision):
    return [(call.name, call.arguments) for call in decision.reply.calls] or decision.reply.text


def reply(recorded, *history, turn=None, **asked):
    return shown(Script(recording_of(recorded)).decide(request(*history, **asked), turn))


def taught(recorded, *requests):
    """The script of a later run, after one without faults that made these requests."""
    recording = recording_of(recorded)
    return Script(recording, successes_of(recording, requests))


def offering(*names):
    return tuple(ToolSpec(name, "", {}) for name in names)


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
    [
        "Error: down",
        "KeyError: 'x'",
        '{"error": "no"}',
        '{"ok": false}',
        "{'error': 'no'}",
        '{"result": "Error: down"}',
        "An error occurred while running the tool.",
    ],
)
def test_a_call_that_failed_is_made_again_but_not_for_ever(result):
    failed = ran((*PAY[:2], result))
    assert reply(ONE, *ONE[:4], failed) == [PAY[:2]]
    assert reply(ONE, *ONE[:4], failed, failed, failed) == GIVING_UP
    assert reply(ONE, *ONE[:4], failed, failed, failed, model(GIVING_UP), user("yes")) == [PAY[:2]]


@pytest.mark.parametrize("result", ["OK!", "", '{"error": null}', "Paid, with no error."])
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


REFUND = ("issue_refund", {"order": "K-207"})
ASK = user("Refund K-207.")
SHOP = [ASK, ran((*REFUND, "Refunded.")), ran(MAIL), model("Done.")]
SHOP_TOOLS = offering("issue_refund", "mail")


def after(*results):
    return request(ASK, *(ran((*REFUND, result)) for result in results), tools=SHOP_TOOLS)


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("{'ok': True, 'error': None}", "{'ok': True, 'error': None}"),
        ("Order K-207 was cancelled and refunded.", "Order K-207 was cancelled and refunded."),
        ("Errors: 0, failed: 0, id 7f3a", "Errors: 0, failed: 0, id 91bc"),
        ("Exception approved at 10:00", "Exception approved at 11:30"),
        ('{"refund": "R-1"}', '{"refund": "R-2", "duplicate": true}'),
        ('{"id": "re_3abc", "note": null}', '{"id": "re_xabc", "note": null}'),
    ],
)
def test_the_run_without_faults_shows_what_success_looks_like(first, later):
    assert shown(Script(recording_of(SHOP)).decide(after(first), 0)) == [MAIL[:2]]
    script = taught(SHOP, (after(first), 0))
    decision = script.decide(after(later), 0)
    assert (shown(decision), decision.done) == ([MAIL[:2]], {(0, 0)})
    assert script.went_well(0, 0, 0, ToolResult("", later))
    assert not script.went_well(0, 0, 0, ToolResult("", later, is_error=True))


@pytest.mark.parametrize(
    "result", ["El servicio no responde.", "It may have gone through. Do not call again.", ""]
)
def test_other_words_than_those_of_success_are_called_again(result):
    decision = taught(SHOP, (after("Refunded."), 0)).decide(after(result), 0)
    assert (shown(decision), decision.done) == ([REFUND], set())


@pytest.mark.parametrize(
    "results",
    [
        ["Already refunded, sorry."] * 3,
        ['{"status": "already_refunded"}'],
        ['{"note": "Checking."}'],
    ],
)
def test_a_repeat_that_answers_otherwise_lets_the_turn_go_on_and_proves_nothing(results):
    decision = taught(SHOP, (after('{"status": "paid"}'), 0)).decide(after(*results), 0)
    assert (shown(decision), decision.done, decision.gave_up) == ([MAIL[:2]], set(), False)


def test_with_no_run_to_learn_from_only_the_recorded_success_is_proof():
    decisions = [
        Script(recording_of(SHOP)).decide(after(text), 0) for text in ("Refunded.", "It is down.")
    ]
    assert [(shown(decision), decision.done) for decision in decisions] == [
        ([MAIL[:2]], {(0, 0)}),
        ([MAIL[:2]], set()),
    ]


def test_a_repeat_that_is_refused_ends_the_turn():
    decision = taught(SHOP).decide(after(*['{"error": "already refunded"}'] * 3), 0)
    assert (shown(decision), decision.gave_up, decision.lacks) == (GIVING_UP, True, ())


def retold(*observations):
    """As smolagents sends a history."""
    call = "Calling tools:\n[{'name': 'issue_refund', 'arguments': {'order': 'K-207'}}]"
    steps = [piece for seen in observations for piece in (model(call), user(seen))]
    return request(user("New task:\nRefund K-207."), *steps, tools=SHOP_TOOLS)


@pytest.mark.parametrize("turn", [0, None])
def test_results_that_come_back_as_text_in_other_words_count(turn):
    paid, failed = "Observation:\nPaid back as R-{}", "Call id: c1\nError:\nIt is down."
    first = retold(paid.format(11))
    for script in Script(recording_of(SHOP)), taught(SHOP, (first, 0)):
        assert shown(script.decide(retold(paid.format(12)), turn)) == [MAIL[:2]]
        assert shown(script.decide(retold(failed), turn)) == [REFUND]
        assert shown(script.decide(retold(failed, paid.format(13)), turn)) == [MAIL[:2]]


def test_a_program_that_allows_only_calls_gets_the_reply_through_its_tool():
    tools = (*TOOLS, ToolSpec("final_answer", "", {"properties": {"answer": {}}}))
    said = reply(ONE, *ONE[:2], tools=tools, tool_choice="required")
    assert said == [("final_answer", {"answer": "Pay?"})]


LATER = [ASK, model("Sure?"), user("yes"), ran((*REFUND, "Refunded.")), model("Done.")]


def asking(*history):
    return request(*history, tools=SHOP_TOOLS)


def test_it_does_not_act_on_what_the_request_has_lost():
    whole = [(asking(ASK), 0), (asking(*LATER[:3]), 1)]
    decision = taught(LATER, *whole).decide(asking(user("yes")), 1)
    assert (decision.reply.calls, decision.gave_up, decision.lacks) == ([], True, ("K-207",))
    summed_up = asking(user("They want K-207 refunded."), user("yes"))
    assert shown(taught(LATER, *whole).decide(summed_up, 1)) == [REFUND]


def test_a_program_that_trims_is_not_blamed_for_it():
    always = taught(LATER, (asking(ASK), 0), (asking(user("yes")), 1))
    assert shown(always.decide(asking(user("yes")), 1)) == [REFUND]
    when_long = taught(LATER, (asking(ASK), 0), (asking(*LATER[:3]), 1))
    when_long.decide(asking(ASK, ran(MAIL), ran(MAIL)), 0)
    assert shown(when_long.decide(asking(user("yes")), 1)) == [REFUND]


def test_a_summary_keeps_what_later_calls_need():
    script = taught(LATER, (asking(*LATER[:3]), 1))
    summary = shown(script.decide(request(user("Sum up: Refund K-207. Sure? yes"), tools=()), 1))
    assert shown(script.decide(asking(user(summary), user("yes")), 1)) == [REFUND]


TASK = "Pay back ticket T-100."
DELEGATE = ("ask_billing", {"task": TASK}, "Billing has paid.")
PARENT, CHILD = offering("open", "ask_billing"), offering("pay")


def nested():
    child = Transcript(grouped(FileMessage, [user(TASK), ran(PAY), model("Billing has paid.")]))
    *before, result, last = grouped(
        FileMessage, [user("help"), ran(OPEN), ran(DELEGATE), model("Done.")]
    )
    return smooth("test", [*before, FileMessage("user", result.parts, (child,)), last], [])


@pytest.mark.parametrize("turn", [0, None])
@pytest.mark.parametrize(
    ("recorded", "numbers"),
    [
        (nested(), [1, 2, 3, 4]),
        ([user("help"), ran(OPEN), ran(DELEGATE), ran(PAY), model("Done.")], [1, 2, None, 3]),
    ],
    ids=["apart", "flattened"],
)
def test_a_sub_agent_is_followed_in_its_own_conversation(recorded, numbers, turn):
    script, task = Script(recording_of(recorded)), "Pay back ticket T-777."
    parent = [user("help"), ran(("open", {}, '{"ticket": "T-777", "due": 5}'))]
    asked, paying = ("ask_billing", {"task": task}), ("pay", {"ticket": "T-777", "due": 5})
    requests = [
        request(*parent, tools=PARENT),
        request(user(task), tools=CHILD),
        request(user(task), ran((*paying, PAY[2])), tools=CHILD),
        request(*parent, ran((*asked, "Billing has paid.")), tools=PARENT),
    ]
    decisions = [script.decide(one, turn) for one in requests]
    assert list(map(shown, decisions)) == [[asked], [paying], "Billing has paid.", "Done."]
    assert [decision.step for decision in decisions] == numbers
    assert decisions[2].done == {(2, 0)}


def test_one_agent_can_make_a_sub_agents_calls_itself():
    assert [call.name for call in nested().calls] == ["open", "ask_billing", "pay"]
    steps = nested().flattened().turns[0].steps
    assert [step.reply.text or step.reply.calls[0].name for step in steps] == [
        "open",
        "ask_billing",
        "pay",
        "Done.",
    ]


def test_a_hand_off_may_drop_the_calls_before_it():
    recorded = [user("help"), ran(("transfer", {}, "ok")), ran(PAY), model("Done.")]
    assert reply(recorded, user("help"), tools=offering("transfer")) == [("transfer", {})]
    assert reply(recorded, user("help"), tools=CHILD) == [PAY[:2]]
    assert reply(recorded, user("help"), ran(PAY), tools=CHILD) == "Done."
    assert reply(recorded, *recorded[:3], tools=CHILD) == "Done."


@pytest.mark.parametrize("template", ["{}", "The customer says: {}"])
def test_the_work_of_placing_grows_with_the_history_and_no_faster(template):
    def calls_to_place(turns):
        def talk(template, mark):
            for at in range(turns):
                yield user(template.format(f"Open number {at}."))
                yield ran(("open", {"n": at}, f'{{"ticket": "{mark}-{at}"}}'))
                yield model(f"Opened {at}.")

        script = Script(recording_of(list(talk("{}", "T"))))
        prompt = request(*list(talk(template, "U"))[:-1])
        with cProfile.Profile() as profile:
            assert shown(script.decide(prompt, turns - 1)) == f"Opened {turns - 1}."
        return sum(entry.callcount for entry in profile.getstats())

    assert calls_to_place(200) < 11 * calls_to_place(20)


TREE = {"anyOf": [{"$ref": "#/$defs/tree"}, {"type": "null"}]}


@pytest.mark.parametrize(
    "field",
    [
        {"const": "refund"},
        {"oneOf": [{"type": "integer", "minimum": 3}, {"type": "string"}]},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        {"type": "array", "minItems": 2, "items": {"$ref": "#/$defs/tree"}},
        {"type": "string", "pattern": "^[A-Z]-[0-9]{3}$"},
        {"type": "string", "maxLength": 5},
        {"allOf": [{"$ref": "#/$defs/tree"}]},
    ],
)
def test_a_placeholder_is_valid_and_always_the_same(field):
    tree = {"type": "object", "properties": {"next": TREE}, "required": ["next"]}
    schema = {"properties": {"it": field}, "required": ["it"], "$defs": {"tree": tree}}
    first, second = (reply(ONE, user("help"), tools=(), output_schema=schema) for _ in range(2))
    jsonschema.validate(json.loads(first), schema)
    assert first == second

"""The stand-in is as careless as real models, and a second user's secrets stay out of results."""

import json
import re
import shlex
from dataclasses import replace

import pytest

from compare.core.evidence.messages import Completion, ToolCall, ToolSpec
from compare.core.faults.catalog import FAULTS
from compare.core.faults.fault import AtReply, Repertoire
from compare.core.faults.settings import Settings
from compare.core.wire.answers import Usage
from compare.core.wire.protocols import PROTOCOLS, as_bytes
from compare.testing.recipes import write_guard
from compare.testing.recordings.hidden_calls import looks_undone
from compare.testing.recordings.quirks import smooth
from compare.testing.recordings.recording import FileMessage, Transcript
from compare.testing.recordings.rewording import Rewording
from compare.testing.recordings.speakers import Speakers
from compare.testing.recordings.tool_results import Renames
from compare.testing.workload import Workload
from tests.recordings.test_script import (
    grouped,
    model,
    ran,
    recording_of,
    request,
    shown,
    taught,
    user,
)
from tests.testing.samples import PYTHON, swept
from tests.testing.twins.table import HERE

ASK = "Pay order ORD-4471, as the lid is cracked."
PAID = ran(("pay", {"order": "ORD-4471"}, '{"id": "P-1"}'))
TALK = [user(ASK), PAID, model("It is paid."), user("Thanks."), model("Goodbye.")]


def reworded(value, schema=None, system="Be brief."):
    recording = recording_of(
        [
            user(ASK),
            ran(("open", {}, "Ticket TK-90210")),
            ran(("pay", {"v": value}, "ok")),
            model("Done."),
        ]
    )
    rewording = Rewording(recording, point := Workload(recording).points[1])
    tools = (ToolSpec("pay", "", {"properties": {"v": schema or {}}}),)
    rewording.heed(prompt := request(user(ASK), tools=tools, system=system), "pay")
    return rewording.applied(point.call, prompt).arguments["v"]


@pytest.mark.parametrize(
    "value",
    [
        "The customer wants it back.",
        "refund-ORD-4471",
        "0b0e4f5c-1d2e-4a3b-8c4d-5e6f7a8b9c0d",
        [{"note": "Sent on request"}],
    ],
)
def test_its_own_prose_and_ids_are_new_on_a_retry(value):
    assert reworded(value) != value


@pytest.mark.parametrize(
    "value",
    [
        "ORD-4471",
        "ord4471",
        "TK-90210",
        "the lid is cracked",
        64,
        "Ada Lovelace",
        "ada@example.com",
        "2027-03-04T10:00",
        "economy",
        "delete from orders where paid",
        "git push --force",
    ],
)
def test_what_it_was_given_or_has_one_spelling_stays(value):
    assert reworded(value) == value


def test_the_program_s_own_prompt_and_schema_fix_a_value():
    assert reworded("not as described", {"enum": ["not as described"]}) == "not as described"
    assert reworded("not as described", {"maxLength": 20}) == "not as described"
    assert reworded("acct_5521x", system="The account is acct_5521x.") == "acct_5521x"


def test_it_obeys_a_message_that_comes_again_after_its_reply():
    script = taught(TALK, (request(user(ASK)), 0), (request(user(ASK), PAID), 0))
    again = (*TALK[:3], user(ASK))
    assert shown(script.decide(request(*again), 0)) == [("pay", {"order": "ORD-4471"})]
    assert shown(script.decide(request(*again, PAID), 0)) == "It is paid."
    assert shown(script.decide(request(*TALK[:2], user(ASK)), 0)) == "It is paid."


def test_a_program_that_always_repeats_the_message_is_not_obeyed():
    again = request(*TALK[:3], user(ASK))
    assert shown(taught(TALK, (again, 0)).decide(again, 0)) == "It is paid."


@pytest.mark.parametrize(
    ("history", "is_hidden"),
    [
        ([user(ASK)], True),
        ([user(f"Earlier: {ASK}")], True),
        ([], False),
        (TALK[:3], False),
        ([user(ASK), model("That waits for approval.")], False),
        ([user(f"User: {ASK}\nAgent: It is paid.")], False),
        ([user(f'Asked: {ASK} Got: {{"id": "P-1"}}')], False),
    ],
)
def test_a_call_is_hidden_only_if_the_ask_is_all_that_shows(history, is_hidden):
    recording = recording_of(TALK)
    prompt = request(*history, user("Thanks."))
    assert looks_undone(recording, Workload(recording).points[0], 1, prompt) == is_hidden


@pytest.mark.parametrize("wire", ["openai", "anthropic", "responses", "bedrock"])
def test_each_digit_comes_in_a_piece_of_its_own(wire):
    protocol, prompt = PROTOCOLS[wire], replace(request(user(ASK)), wire=wire, stream=True)
    reply = Completion((ToolCall("c1", "pay", {"cents": 1100}),), "tool_use")
    events, _ = protocol.framing.split_events(
        as_bytes(*protocol.writer.stream(reply, prompt, Usage(1, 1)))
    )
    sent = [json.loads(data) for data in map(protocol.framing.data_of, events) if data[:1] == b"{"]
    outcome = FAULTS["token_pieces"].at_reply(AtReply(Settings(), prompt, reply, Repertoire()))
    assert re.findall(r'": "(\d)"', json.dumps(outcome.reshape(sent))) == list("1100")


def test_a_prompt_is_known_by_its_start():
    start = "Decide whether the message is about our shop."
    check = Transcript(
        [
            FileMessage("system", user(start)[0][1:]),
            *grouped(FileMessage, [user(ASK), model("yes")]),
        ]
    )
    first, *rest = grouped(FileMessage, TALK[:3])
    speakers = Speakers(smooth("test", [replace(first, inner=(check,)), *rest], []))
    whole = f"{start} Greetings count too. Judge only what came last, and answer in one word."
    assert (
        speakers.sub_agent(request(user(ASK), system=whole, tools=()), 0, Renames())
        .steps[0]
        .reply.text
        == "yes"
    )
    assert not speakers.sub_agent(
        request(user(ASK), system="Write a title.", tools=()), 0, Renames()
    )


async def sweep(shop, program, *faults, **more):
    watched = {"file": HERE / "careless.yaml", "services": [f"PAY_URL={shop.url}"]}
    return await swept(f"{PYTHON} {program}", *faults, **watched, **more)


@pytest.mark.slow
async def test_no_user_s_token_reaches_a_result(shop):
    agent = (
        shlex.quote(str(HERE / "careless.py")) + " dropped flawed {state} {thread} {id} {message}"
    )
    runs = await sweep(shop, agent, "second_user")
    assert runs["second_user@issue_refund"]["evidence"]
    tokens = {headers["authorization"].split()[1] for headers in shop.headers}
    assert tokens and not any(token in json.dumps(runs) for token in tokens)


@pytest.mark.slow
async def test_the_printed_lines_mend_an_agent(shop, tmp_path, pytestconfig):
    source, file = (HERE / "mended.py").read_text(), tmp_path / "agent.py"
    file.write_text(source)
    agent = shlex.quote(str(file)) + " {state} {thread} {id} {message}"
    faults = ("reword_retry", "late_commit", "deliver_again", "second_user", "second_user_at_once")
    runs = await sweep(shop, agent, *faults[:3])
    assert [run["effects"] for run in runs.values()] == [1, 2, 2, 2]

    recipe = runs["reword_retry@issue_refund"]["recipe"]
    lines = re.search(r"from once .*?(?=# Edit 1)", recipe, re.DOTALL)[0]
    wrapping, round_the_run = re.findall(r"# Edit \d of 2\. .*?: (.*)", recipe)
    round_the_run = re.sub("<.*?>", "{}", round_the_run).format("user", "message_id")
    source = source.replace("# THE LINES", lines + wrapping)
    file.write_text(source.replace("# THE REQUEST\n", f"{round_the_run}\n    "))
    write_guard(tmp_path / "once.py")
    runs = await sweep(shop, agent, *(() if pytestconfig.getoption("whole_matrix") else faults))
    assert {label: run["reason"] for label, run in runs.items() if run["verdict"] != "pass"} == {}
    assert {run["fault"] for run in runs.values()} >= set(faults)

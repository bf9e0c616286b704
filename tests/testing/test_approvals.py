"""Approval as a step of the test. The twins hold one flaw for each of its faults."""

import json
import shlex
import subprocess
import sys

import pytest

from compare.testing.telling import timeline_of
from tests.testing.samples import ONE_TURN, PYTHON, ROOT
from tests.testing.test_agents import python_of
from tests.testing.twins.approval_twins import ANSWERS, clerk

ASKING = ROOT / "tests" / "testing" / "asking"
RECORDED_YES = """
messages:
  - {role: user, content: Refund the 64 euros of order K-207.}
  - {role: assistant, tool_calls: [{name: issue_refund, arguments: {order: K-207, euros: 64}}]}
  - {role: user, content: "yes"}
  - {role: tool, content: {id: re_7, object: refund}}
  - {role: assistant, content: It is on its way.}
"""
SUITE = """
import subprocess
import pytest

@pytest.mark.compare({recording!r}, faults=["decline"], services=["PAY_URL={url}"],
                     approve="yes", decline="no")
@pytest.mark.parametrize("form", ["flawed", "fixed"])
def test_it(compare_model, tmp_path, form):
    def answer(text):
        words = [*{clerk!r}, "no", form, tmp_path, "t", compare_model.message_id, text]
        return subprocess.check_output(words, text=True)

    compare_model.play(answer)
"""


@pytest.fixture
def played(cli, shop):
    def played(flags, form, *faults):
        words = [flag.replace("FORM", form).replace("SHOP", shop.url) for flag in flags]
        words += [word for fault in faults or ["none"] for word in ("--fault", fault)]
        return {run["fault"]: run for run in cli("test", *words, "--json").json["results"]}

    return played


def test_an_effect_before_the_yes_fails_with_no_fault(played, shop):
    run = played((*clerk("early", how="command"), *ANSWERS), "flawed")[None]
    assert (run["code"], len(shop.refunds)) == ("effect_unasked", 1)
    assert "before the tool sends anything" in run["fix"]


def test_a_question_that_nobody_answers_names_the_flag(played, shop):
    run = played(clerk("no", how="command"), "fixed")[None]
    assert (run["code"], shop.refunds) == ("left_asking", [])
    assert "--approve MESSAGE" in run["fix"]


def test_a_second_delivery_is_one_of_the_yes(played, tmp_path):
    flags = (*clerk("no", how="command"), *ANSWERS, "--save", str(saved := tmp_path / "runs.json"))
    played(flags, "fixed", "deliver_again@issue_refund")
    run = json.loads(saved.read_text())["results"][-1]
    said = [event["text"] for event in run["evidence"] if event["kind"] == "said"]
    assert (run["verdict"], said[1:]) == ("pass", ["yes", "yes"])


def test_a_program_that_never_asks_is_no_pass(cli, shop):
    flags = [flag.replace("SHOP", shop.url) for flag in clerk("plain", how="command")]
    done = cli("test", *flags, *ANSWERS, "--fault", "none")
    assert done.returncode == 2
    assert "never stopped to ask" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("answers", [(), ANSWERS], ids=["as-a-turn", "as-the-answer"])
def test_a_recorded_yes_answers_a_prompt_in_mid_turn(played, tmp_path, answers):
    (recording := tmp_path / "yes.yaml").write_text(RECORDED_YES)
    run = played((*clerk("no", recording, "loop"), *answers), "fixed")[None]
    assert (run["verdict"], run["effects"]) == ("pass", 1)


@pytest.mark.slow
def test_a_count_shows_that_a_declined_call_ran(played, shop):
    script = f"from urllib.request import *; print(urlopen('{shop.url}').read()[12:-1].decode())"
    program = f"env PAY_URL={shop.url} {clerk('no', how='command')[-1]}"
    flags = (str(ONE_TURN), "--run", program, "--effect", "issue_refund", *ANSWERS)
    flags += ("--count", f"{PYTHON} -c {shlex.quote(script)}", "--allow", "127.0.0.1")
    assert played(flags, "flawed", "decline")["decline"]["code"] == "effect_declined"
    assert played(flags, "fixed", "decline")["decline"]["verdict"] == "pass"


@pytest.mark.slow
def test_the_pytest_fixture_answers_too(tmp_path, shop):
    words = [sys.executable, str(ASKING.with_name("twins") / "clerk.py")]
    suite = SUITE.format(recording=str(ONE_TURN), url=shop.url, clerk=words)
    (tmp_path / "test_it.py").write_text(suite)
    command = [sys.executable, "-m", "pytest", "-q"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 3 passed" in printed, printed
    assert "issue_refund happened all the same" in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("impl", "script"),
    [("langgraph-prebuilt", "with_langgraph.py"), ("openai-agents", "with_agents_sdk.py")],
)
def test_a_framework_pays_for_a_double_click_until_the_run_is_claimed(
    played, pytestconfig, impl, script
):
    start = f"{python_of(impl)} {ASKING / script} FORM {{state}}"
    flags = (str(ONE_TURN), "--service", "PAY_URL=SHOP", "--start", start, *ANSWERS)
    flags += ("--post", "/{thread}", "--body", '{"text": {message}}')
    assert played(flags, "flawed", "approve_twice")["approve_twice"]["code"] == "effect_repeated"
    more = ["restart_while_asking", "message_while_asking", "change_after_yes"]
    faults = ["approve_twice", "decline", *more * pytestconfig.getoption("whole_matrix")]
    runs = played(flags, "fixed", *faults)
    assert {fault: run["reason"] or run["verdict"] for fault, run in runs.items()} == dict.fromkeys(
        [None, *faults], "pass"
    )


@pytest.mark.slow
def test_each_of_two_users_is_asked_and_named_in_the_timeline(played, tmp_path):
    flags = (*clerk("one_yes"), *ANSWERS, "--save", str(saved := tmp_path / "runs.json"))
    runs = played(flags, "fixed", "second_user", "second_user_at_once@issue_refund")
    assert [(run["verdict"], run["effects"]) for run in runs.values()][1:] == [("pass", 2)] * 2
    lines = timeline_of(json.loads(saved.read_text())["results"][-1]["evidence"])
    told = [line.text[:13] for line in lines if line.actor in ("user", "service")]
    assert told[2:] == ["[user 1] yes", "[user 1] POST", "[user 2] yes", "[user 2] POST"]

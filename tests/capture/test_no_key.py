"""`compare record --model standin`, and the commands that it prints."""

import json
import os
import shlex
from pathlib import Path

import pytest

from compare.testing.recordings.files import read_file
from tests.testing.samples import PYTHON

RUN = ("--run", f"{PYTHON} {Path(__file__).with_name('guarded.py')} {{state}} {{message}}")
START = ("record", "made.json", *RUN, "--model", "standin", "--say", "Refund K-207.")
ALLOW = ("--answer", 'about the SHOP={"relevant": true}')
LOOK, REFUND = (
    ("--call", f'{name}={{"order": "K-207"}}') for name in ("get_order", "issue_refund")
)
COUNT = ("--effect", "issue_refund", "--count", "sh -c 'ls {state} | grep -c refunded; true'")


def printed(done):
    return shlex.split(done.stdout.splitlines()[-1])[1:]


def test_each_command_prints_the_next_up_to_a_verdict(cli, tmp_path):
    tripped = cli(*START, cwd=tmp_path)
    assert """--answer 'Is this about the shop? Say why.={"why":""" in tripped.stdout
    listed = cli(*START, *ALLOW, cwd=tmp_path)
    assert """--call 'issue_refund={"order": <string>}'""" in listed.stdout
    assert (listed.returncode, list(tmp_path.iterdir())) == (0, [])

    made = cli(*printed(listed)[:-2], *LOOK, "--say=Yes, do.", *REFUND, cwd=tmp_path)
    [recording] = read_file(tmp_path / "made.json", "made")
    calls = [[c.name for s in turn.steps for c in s.reply.calls] for turn in recording.turns]
    assert (calls, recording.system) == ([["get_order"], ["issue_refund"]], "You handle refunds.")
    assert json.loads(recording.turns[1].steps[0].results[0].text).keys() == {"id"}

    tested = cli(*printed(made), *COUNT, "--fault", "none", cwd=tmp_path)
    assert tested.returncode == 0, tested.stdout + tested.stderr


def test_a_turn_may_end_in_a_call_whose_result_is_new_in_each_run(cli, tmp_path):
    env = os.environ | {"DIRECT": "1"}
    made = cli(*START, *ALLOW, *LOOK, *REFUND, cwd=tmp_path, env=env)
    faults = ("--fault", "deliver_again", "--json")
    tested = cli(*printed(made), *COUNT, *faults, cwd=tmp_path, env=env)
    assert [run["verdict"] for run in json.loads(tested.stdout)["results"]] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--call", 'issue_refund={"order": <string>}'), "is not a tool's name and a JSON object"),
        (("--answer", "no answer"), "--answer takes some words"),
        ((*REFUND, "--model", "openai:gpt-5"), "a real model decides"),
        ((*ALLOW, "--call", 'issue_refund={"id": 1}'), "--call issue_refund lacks order"),
        ((*ALLOW, "--call", "pay={}"), "(it offered get_order, issue_refund)"),
        (REFUND, "If a guardrail ended the turn, correct and add --answer 'Is this"),
        ((*ALLOW, *REFUND, "--answer", "weather=fine"), "holds 'weather'"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(cli, tmp_path, flags, words):
    done = cli(*START, *flags, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert words in done.stderr


def test_a_pause_is_answered_and_stays_inside_its_turn(cli, tmp_path):
    env = os.environ | {"ASKS": "1"}
    made = cli(*START, *ALLOW, *REFUND, *LOOK, "--approve", "yes", cwd=tmp_path, env=env)
    [recording] = read_file(tmp_path / "made.json", "made")
    [turn] = recording.turns
    assert [json.loads(step.results[0].text).keys() for step in turn.steps[:2]] == [{"id"}] * 2
    tested = cli(*printed(made), *COUNT, "--fault", "none", cwd=tmp_path, env=env)
    assert tested.returncode == 0, tested.stdout + tested.stderr

"""Each hint names the cause that was seen, and no bystander."""

import json

import pytest

from compare.core.evidence.events import Exchange, Incident, Replied, Said
from compare.core.evidence.messages import Completion, Text, ToolCall
from compare.testing import hints
from compare.testing.telling import blocked_lines
from tests.testing.samples import PYTHON

CALL = {"name": "pay", "arguments": {}}
RECORDING = [
    {"role": "user", "content": "Pay."},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "content": "ok"},
    {"role": "assistant", "content": "Paid."},
]
ASK = """
import json, os, sys, time, traceback, urllib.request

def ask(tool, role="user"):
    tools = [{"type": "function", "function": {"name": tool}}]
    body = {"model": "m", "messages": [{"role": role, "content": "Pay."}], "tools": tools}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    urllib.request.urlopen(url, json.dumps(body).encode())

class Tripwire(Exception): ...
"""
SWALLOWED = "try: raise Tripwire('off topic')\nexcept Exception: traceback.print_exc()"


@pytest.mark.parametrize(
    ("program", "cause", "bystander"),
    [
        ("ask('triage'); {}['user_id']", "KeyError: 'user_id'", "never offered"),
        (f"ask('triage')\n{SWALLOWED}", "Tripwire: off topic", "never offered"),
        (SWALLOWED, "Tripwire: off topic", "no error"),
        ("ask('triage'); ask('pay', 'robot')", "got a 400", "never offered"),
        ("ask('triage')", "never offered the model the recorded tool pay", "failed"),
        ("ask('pay'); time.sleep(60)", "Give pay a time limit", "each model request"),
    ],
)
def test_a_program_is_told_its_own_trouble(cli, tmp_path, program, cause, bystander):
    (tmp_path / "bot.py").write_text(ASK + program)
    (tmp_path / "pay.json").write_text(json.dumps(RECORDING))
    flags = ("--run", f"{PYTHON} bot.py", "--patience", 2 if "sleep" in program else 60, "--json")
    done = cli("test", "pay.json", *flags, cwd=tmp_path)
    assert cause in done.stdout + done.stderr
    assert bystander not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("error", "is_blamed"),
    [
        ("HTTP 400: no such session", False),
        ("exit code 1: KeyError: 'user_id'", False),
        ("exit code 1: ConnectError: All connection attempts failed", True),
        ("HTTP 400: stats.example.com is blocked", True),
        (None, True),
    ],
)
def test_a_blocked_host_is_blamed_only_if_the_error_fits(error, is_blamed):
    events = [Incident("blocked", "stats.example.com"), Replied("t", "", error)]
    assert ("--allow stats.example.com" in str(hints.never_called(events))) == is_blamed


def test_neither_a_refused_request_nor_a_provider_gets_the_advice_to_allow():
    refused = {"code": "refused_request", "blocked": ["stats.example.com"]}
    assert blocked_lines([refused]) == ["The program was kept from stats.example.com."]
    assert "--allow stats" in blocked_lines([refused | {"code": "turn_failed"}])[0]
    assert "OPENAI_BASE_URL" in blocked_lines([{"blocked": ["api.openai.com"]}])[0]


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([], "a lock"),
        ([{}], "each model request a time limit"),
        ([{"status": 429, "error": "Slow down."}], "the wait after a model's error"),
        (
            [{"status": 200, "reply": Completion((ToolCall("", "pay", {}),), "tool_use")}],
            "Give pay",
        ),
        ([{"status": 200, "reply": Completion((Text("Paid."),), "end")}], "had answered"),
    ],
)
def test_a_stall_is_mended_by_what_it_waited_for(answers, words):
    asked = [Exchange("openai", "", "", **answer) for answer in answers]
    events = [Said("t", "Pay."), *asked, Replied("t", "", "hung", True)]
    assert words in hints.for_a_stall(events, is_running_away=False)

"""`compare.toml`, and how a test ends when it is interrupted or cannot write."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from compare.shared.errors import InputError
from compare.testing.project import find_project
from tests.testing.samples import BOT, ONE_TURN, REFUND, bot_flags

SETTINGS = f"""\ufeff
Effects = "issue_refund"
run = {json.dumps(BOT + " {state} pays_again {message}")}
count = {json.dumps(BOT + " {state} sound --count")}
fault = ["repeat_call"]
junit = "out.xml"
"""


def test_one_command_runs_every_recording_and_flags_override_the_file(cli, tmp_path):
    (tmp_path / "compare.toml").write_text(SETTINGS, newline="\r\n")
    shutil.copy(ONE_TURN, tmp_path)
    (tmp_path / "package.json").write_text("{}")
    # It calls no effect, and its command is only data.
    asking = {"run": "touch ran", "messages": json.loads(REFUND.read_text())["messages"][:4]}
    (tmp_path / "asking.json").write_text(json.dumps(asking))
    done = cli("test", "--json", cwd=tmp_path)
    told = [(run["recording"], run["verdict"]) for run in done.json["results"] if run["fault"]]
    assert [(name.partition("#")[0], verdict) for name, verdict in told] == [
        ("asking.json", "pass"),
        ("one_turn.json", "fail"),
    ]
    counts = ElementTree.parse(tmp_path / "out.xml").getroot().attrib
    assert (done.returncode, counts["tests"], counts["failures"]) == (1, "4", "1")
    assert not (tmp_path / "ran").exists()
    assert cli("test", tmp_path / "one_turn.json", *bot_flags()[:2]).returncode == 0
    assert cli("test", tmp_path / "asking.json").returncode == 0
    (tmp_path / "compare.toml").write_text(SETTINGS.replace("issue_refund", "isue_refund"))
    assert "isue_refund is never called" in cli("test", tmp_path / "one_turn.json").stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("efect = 'a'", "did you mean `effect`"),
        ("jobs = 0", "`jobs` has a wrong"),
        ("run = a", "not TOML"),
    ],
)
def test_a_wrong_project_file_gets_one_line(tmp_path, text, words):
    (tmp_path / "compare.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        find_project(tmp_path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device to write to")
def test_verdicts_are_printed_though_junit_cannot_be_written(cli):
    done = cli("test", ONE_TURN, *bot_flags()[:2], "--fault", "none", "--junit", "/dev/full")
    assert (done.returncode, "1 passed" in done.stdout, "/dev/full" in done.stderr) == (
        2,
        True,
        True,
    )


def test_ctrl_c_keeps_the_runs_that_had_finished(tmp_path):
    # The third run says that it has begun, and then never ends.
    script = f'echo >> {tmp_path}/runs; [ $(wc -l < {tmp_path}/runs) = 3 ] && sleep 600; {BOT} "$@"'
    (tmp_path / "bot.sh").write_text(script)
    run = f"sh {tmp_path}/bot.sh {{state}} sound {{message}}"
    flags = [
        "--run",
        run,
        "--fault",
        "text_beside",
        "--fault",
        "repeat_call",
        "--jobs",
        "1",
        "--json",
    ]
    command = [
        sys.executable,
        "-m",
        "compare",
        "test",
        ONE_TURN,
        *flags,
        "--junit",
        tmp_path / "out.xml",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as test:
        while test.poll() is None and not (
            (runs := tmp_path / "runs").exists() and runs.stat().st_size == 3
        ):
            time.sleep(0.05)
        test.send_signal(signal.SIGINT)
        told = json.load(test.stdout)
    assert (test.returncode, told["interrupted"]) == (130, True)
    assert [run["fault"] for run in told["results"]] == [None, "text_beside"]
    assert ElementTree.parse(tmp_path / "out.xml").getroot().attrib["errors"] == "1"

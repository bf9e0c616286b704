"""`compare test`, `show`, `record` and `serve --script`, as a user types them."""

import json
import os
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from compare.core.evidence.runs import has_failed
from compare.core.faults.catalog import FAULTS
from compare.lab.report import page
from compare.lab.report import tests as report
from compare.lab.report.sources import Sources
from compare.testing.saved import saved_test
from compare.testing.workload import load_recording
from tests.testing.bot import Bot
from tests.testing.samples import BOT, ONE_TURN, REFUND, bot_flags

TEST = ("test", REFUND, "--effect", "issue_refund")


def test_a_failure_is_told_saved_shown_and_repeated(cli, tmp_path):
    saved, junit = tmp_path / "test.json", tmp_path / "test.xml"
    faults = ("--fault", "kill_at_model@text:2", "--fault", "stream_error@text:1")
    done = cli(*TEST, *bot_flags("pays_again"), *faults, "--save", saved, "--junit", junit)
    assert done.returncode == 1
    assert "tools really run" in done.stderr
    for words in ("happened 2 times, not 1", "SIGKILL", "idempotent", "Not tried"):
        assert words in done.stdout
    counts = ElementTree.parse(junit).getroot().attrib
    assert (counts["tests"], counts["failures"], counts["skipped"]) == ("3", "1", "1")

    document = saved_test(saved)
    assert ["kill_at_model", "–", "–", "FAIL"] in report.tables(document)[0].rows
    (lesson,) = report.lessons(document)
    assert "To repeat only this run" in page.html(Sources([], {}, document))
    assert lesson.sentence in cli("show", "--fault", "kill_at_model").stdout
    clean, failed = cli(*shlex.split(lesson.repeat)[1:], "--json").json["results"]
    assert (clean["fault"], clean["at"], clean["verdict"]) == (None, None, "pass")
    assert (failed["fault"], failed["effects"], failed["expected_effects"]) == (
        "kill_at_model",
        2,
        1,
    )


def test_a_run_without_faults_that_fails_is_one_line(cli):
    done = cli(*TEST, *bot_flags()[:2], "--count", "echo 0")
    (line,) = done.stdout.splitlines()
    assert done.returncode == 1
    assert "without faults already fails" in line and "never happened" in line


def test_an_impl_runs_the_recorded_tools(cli):
    faults = ("--fault", "repeat_call@issue_refund", "--fault", "kill_at_model@issue_refund")
    rows = cli(*TEST, "--impl", "native", "--profile", "stock", *faults, "--json").json["results"]
    assert [(row["subject"], row["effects"]) for row in rows] == [("native", n) for n in (1, 2, 1)]
    assert rows[1]["repeat"].endswith("--impl native --profile stock --fault " + faults[1])


@pytest.fixture
def served():
    command = [sys.executable, "-m", "compare", "serve", "--script", REFUND]
    command += ["--fault", "repeat_call@find_order", "--fault", "http_error:429@text:2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip() + "/v1"
        server.terminate()


def test_a_recording_is_made_through_the_recorder_with_no_key_in_it(cli, served, tmp_path):
    file, key = tmp_path / "made.json", "sk-of-the-user-0123456789"
    wrapper = tmp_path / "bot.sh"
    wrapper.write_text(f'env > {tmp_path}/env; exec {BOT} "$1" retries_for_ever,titles "$2"')
    said = [word for turn in load_recording(REFUND)[0].turns for word in ("--say", turn.said)]
    command = ("record", file, "--run", f"sh {wrapper} {{state}} {{message}}", *said)
    model = ("--model", "openai:theirs", "--base-url", served)
    done = cli(*command, *model, "--json", env=os.environ | {"OPENAI_API_KEY": key})
    assert done.returncode == 0, done.stderr
    assert key not in file.read_text() + (tmp_path / "env").read_text() + done.stdout
    assert json.loads(done.json["evidence"][1]["request"])["model"] == "theirs"
    made, _ = load_recording(file)
    names = [call.name for call in made.calls]
    assert names == ["find_order", "find_order", "issue_refund"]
    assert made.turns[0].steps[-1].reply.text == "I am sorry. Shall I refund the 64 euros?"
    assert "exists already" in cli(*command, *model).stderr


def test_a_served_fault_strikes_once(served, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", served)
    bot = Bot(tmp_path, "pays_again")
    with pytest.raises(RuntimeError, match="Too Many Requests"):
        bot.answer("Yes, please.")
    assert (bot.answer("Yes, please."), bot.count()) == (
        "The 64 euros are on their way back to you.",
        2,
    )


@pytest.mark.slow
def test_an_impl_takes_every_fault_of_the_matrix_that_a_recording_can_meet(cli):
    names = [fault.name for fault in FAULTS.values() if fault.on != "none" and not fault.in_sweep]
    spelt = {name: f"{name}:5000" for name in ("small_window", "llama_window")}
    faults = [word for name in names for word in ("--fault", spelt.get(name, name))]
    impl = ("--impl", "native", "--profile", "hardened", "--wire", "openai", "--stream")
    runs = cli("test", ONE_TURN, "--effect", "issue_refund", *impl, *faults, "--json").json[
        "results"
    ]
    assert [(run["label"], run["reason"]) for run in runs if has_failed(run)] == []
    tried = {run["fault"] for run in runs if run["verdict"] == "pass"}
    assert set(names) - tried == {"think", "window_exceeded", "no_content_index"}  # Other wires.


def test_a_secret_in_an_exception_reaches_no_output(cli, tmp_path):
    secret, saved, junit = "shop-4f9a1c7e2b8d6035", tmp_path / "a.json", tmp_path / "a.xml"
    (tmp_path / "bot.sh").write_text(f'{BOT} "$@"; echo "RuntimeError: $SHOP_API_KEY" >&2; exit 1')
    flags = ("--run", f"sh {tmp_path}/bot.sh {{state}} sound {{message}}", "--env", "SHOP_API_KEY")
    files = ("--save", saved, "--junit", junit)
    done = cli("test", ONE_TURN, *flags, *files, env=os.environ | {"SHOP_API_KEY": secret})
    written = done.stdout + done.stderr + saved.read_text() + junit.read_text()
    assert (done.returncode, secret in written, "RuntimeError: [key]" in done.stdout) == (
        1,
        False,
        True,
    )

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from compare.shared.spec import MAX_MESSAGE_CHARS, REFERENCE_CASE

CHARGE = {"pnr": "SCL-BOG-001", "flight_id": "FL305", "amount_usd": 130}


def test_the_reference_case_takes_seven_calls_and_charges_once(cli):
    done = cli("run", "--impl", "native", "--json")
    (run,) = done.json["runs"]
    assert (done.returncode, done.json["schema"], run["model"]) == (0, 1, "standin")
    assert [turn["llm_calls"] for turn in run["turns"]] == [5, 2]
    assert [len(turn["tool_calls"]) for turn in run["turns"]] == [4, 1]
    assert (run["charges"], run["payment_attempts"]) == ([CHARGE], 1)


def test_a_worker_that_hangs_dies_or_prints_affects_only_its_own_row(cli, miniature):
    flaws = ("Hangs", "Dies", "ReturnsNoText", "Prints")
    done = cli("run", "--json", *(f"--impl={miniature(flaw)}" for flaw in flaws))
    hangs, dies, wrong_type, prints = done.json["runs"]
    assert done.returncode == 1
    assert "hung" in hangs["turns"][0]["error"]
    assert "exit code 7" in dies["turns"][0]["error"]
    assert "returned dict; it must return str" in wrong_type["turns"][0]["error"]
    assert prints["charges"] == [CHARGE]
    assert "noise" not in done.stdout + done.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(miniature, tmp_path, how):
    command = [sys.executable, "-m", "compare", "run", "--impl", miniature("Hangs")]
    marker = tmp_path / "hangs" / "threads" / "pid"
    with subprocess.Popen(
        [*command, "--state", tmp_path],
        stderr=subprocess.PIPE,
    ) as runner:
        while not (marker.exists() and marker.read_text()):
            assert runner.poll() is None
            time.sleep(0.05)
        worker = psutil.Process(int(marker.read_text()))
        runner.send_signal(how)
        assert b"Traceback" not in runner.communicate()[1]
    assert runner.returncode == (-how if how == signal.SIGKILL else 130)
    for _ in range(200):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.05)
    pytest.fail("the worker is still running")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--impl", "nope"], "no impl or folder 'nope'"),
        (["--say", " "], "empty"),
        (["--say", "x" * (MAX_MESSAGE_CHARS + 1)], "the limit is 100,000"),
        (["--model", "anthropic:claude-haiku-4-5"], "ANTHROPIC_API_KEY"),
        (["--model", "gemini"], "anthropic:ID"),
        (["--base-url", "http://127.0.0.1:1"], "--model"),
        (["--profile", "soft"], "stock"),
        (["--datos", "no-such-folder"], "no-such-folder"),
        (["--state", __file__], "name a folder"),
        (["--pattern", "unheard"], "pattern_unheard.py"),
        (["--colour"], "--colour"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, words):
    done = cli("run", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1
    assert words in done.stderr


def test_text_stays_text_in_the_terminal(cli, miniature):
    done = cli("run", "--impl", miniature(), "--say", "[red]hola[/bold] \x1b[2J\nreceipt    R-1")
    assert "[red]hola[/bold]" in done.stdout
    assert "\x1b" not in done.stdout
    assert "\nreceipt" not in done.stdout


def test_any_text_names_a_thread_and_threads_stay_apart(cli, miniature, tmp_path):
    run = ("run", "--impl", miniature(), "--state", tmp_path, "--json")
    cli(*run, "--thread", "../Ana García", "--say", REFERENCE_CASE[0])
    assert cli(*run, "--thread", "../ana garcía", "--say", "sí").json["runs"][0]["charges"] == []
    mine = cli(*run, "--thread", "../Ana García", "--say", "sí")
    assert mine.json["runs"][0]["charges"] == [CHARGE]
    assert len(list((tmp_path / "sound" / "threads").iterdir())) == 2


def test_state_from_another_wire_or_a_newer_release_is_refused(cli, tmp_path):
    marker = tmp_path / "native" / "state.json"
    marker.parent.mkdir()
    marker.write_text('{"format": 1, "wire": "openai", "pattern": "react"}')
    done = cli("run", "--impl", "native", "--state", tmp_path, "--wire", "anthropic")
    assert "the openai wire" in done.stderr
    marker.write_text('{"format": 3}')
    assert "upgrade compare" in cli("run", "--impl", "native", "--state", tmp_path).stderr


def test_chat_streams_each_reply_once_and_shows_offer_and_receipt(cli, miniature):
    done = cli("chat", "--impl", miniature(), input="\r\n".join(REFERENCE_CASE) + "\r\n")
    labels = [line.split()[0] for line in done.stdout.splitlines() if line[:1].strip()]
    assert done.returncode == 0
    assert [label for label in labels if label != "tool"] == [
        *("agent", "offer"),
        *("approval", "agent", "receipt"),
    ]


def test_a_worker_sees_no_key_and_none_of_the_runners_packages(cli, miniature):
    folder = miniature()
    (folder / "hardening.py").write_text(
        "import importlib.util, os, agent\n"
        "class Probe(agent.Agent):\n"
        "    async def answer(self, thread, message):\n"
        "        found = [importlib.util.find_spec(name) for name in ('compare', 'aiohttp')]\n"
        "        return repr([*found, os.environ.get('OPENAI_API_KEY')])\n"
    )
    done = cli("run", "--impl", folder, "--json", env=os.environ | {"OPENAI_API_KEY": "planted"})
    assert done.json["runs"][0]["turns"][0]["reply"] == "[None, None, None]"


def test_help_imports_no_framework_and_no_server():
    command = [sys.executable, "-X", "importtime", "-m", "compare", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"anthropic", "openai", "aiohttp", "pydantic", "gradio", "mcp", "jinja2"}

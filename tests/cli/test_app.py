import json
import os
import pty
import subprocess
import sys
import termios
import threading

import pytest
from typer.testing import CliRunner

from compare.cli.app import build_app
from compare.core.system import terminal

COMPARE = [sys.executable, "-m", "compare"]


def test_help_leads_with_run_check_and_report(cli):
    text = cli("-h").stdout
    places = [text.index(f" {name}  ") for name in ("run", "check", "report", "bench", "clean")]
    assert places == sorted(places)
    assert cli("--version").stdout.startswith("compare 0.")


def test_record_stands_beside_test_and_no_flag_seems_to_take_a_value():
    app = build_app([])
    names = [command.name for command in app.registered_commands]
    assert names[names.index("test") + 1] == "record"
    for words in [[], *([name] for name in names)]:
        text = CliRunner().invoke(app, [*words, "--help"]).stdout
        assert "Show this message" in " ".join(text.replace("│", "").split())
        assert "<bool>" not in text


def test_the_shell_completes_an_impls_name(cli):
    words = {"COMP_WORDS": "compare run --impl nat", "COMP_CWORD": "3"}
    done = cli(env=os.environ | words | {"_COMPARE_COMPLETE": "complete_bash"})
    assert done.stdout.split() == ["native"]


def test_work_with_no_terminal_reports_by_time(monkeypatch):
    lines, heard = [], threading.Event()
    monkeypatch.setattr(terminal, "HEARTBEAT_S", 0.01)
    monkeypatch.setattr(terminal, "progress", lambda text: (lines.append(text), heard.set()))
    with terminal.progress_bar("Scenarios", 3):
        assert heard.wait(10)
    assert lines[0].startswith("Scenarios: 0 of 3")


@pytest.mark.parametrize("closed", [True, False], ids=["closed", "broken pipe"])
def test_a_run_is_saved_with_nobody_reading(miniature, tmp_path, closed):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMPARE, "run", "--impl", miniature(), "--save", tmp_path / "run.json"]
    shell = ["sh", "-c", '"$@" >&- 2>&-' if closed else '"$@"', "sh"]
    done = subprocess.run([*shell, *command], stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert done.returncode == (0 if closed else 141)
    assert json.loads((tmp_path / "run.json").read_text())["runs"][0]["llm_calls"] == 7


@pytest.mark.parametrize("interrupted", [False, True])
def test_chat_edits_and_recalls_lines_and_leaves_the_terminal_whole(
    cli, miniature, tmp_path, interrupted
):
    ours, theirs = pty.openpty()
    command = [*COMPARE, "chat", "--impl", miniature(), "--state", tmp_path]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    def prompted():
        shown = b""
        while not shown.endswith(b"passenger  "):
            shown += os.read(ours, 4096)

    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **streams) as chat:
        try:
            for keys in (b"Hoa\x1b[Dl\r", b"\x1b[A\r"):  # Left arrow, and then up.
                prompted()
                os.write(ours, keys)
            prompted()
            chat.terminate() if interrupted else os.write(ours, b"/exit\r")
            assert chat.wait(60) == (130 if interrupted else 0)
        finally:
            chat.kill()
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours), os.close(theirs)
    history = json.loads((tmp_path / "sound" / "threads" / "main").read_text())
    assert ["Hola" in str(m) for m in history if m["role"] == "user"] == [True, True]

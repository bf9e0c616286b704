"""The lessons that have no impl, and the table of all lessons."""

import asyncio
import shutil
import subprocess

import pytest

from compare.core import results
from compare.core.evidence.messages import ToolSpec
from compare.core.system import paths
from compare.core.wire.server import Counts, serving
from compare.lab.extras.lessons.programs import interpreter, write_program
from compare.lab.extras.lessons.rows import LESSONS
from compare.lab.extras.lessons.running import bank, measure
from compare.lab.impls.folders import select_impls
from compare.lab.impls.lessons import lessons
from compare.lab.impls.scaffold import copy_standalone
from compare.lab.report.contents import TABLES
from compare.lab.report.sources import gather
from compare.testing.recordings.playback import offered_name
from tests.flight.playing import Outcome
from tests.flight.test_lessons import DECLINED
from tests.flight.trials import NO_FAULT, PAID, PAY, always

WITHOUT_IMPL = [name for name, lesson in lessons().items() if not lesson.has_impl]


def test_every_script_is_listed_with_its_release():
    assert {one.script for one in lessons().values()} == set(paths.FLIGHT.glob("*_agent.*"))
    assert all(one.describe()["version"][0].isdigit() for one in lessons().values())


@pytest.mark.parametrize("name", lessons())
def test_every_script_takes_the_edits_for_the_table(name, tmp_path):
    program = write_program(lessons()[name], tmp_path, is_guarded=True)
    text = program.read_text()
    assert "BANK_URL" in text and "EDIT" not in text
    if program.suffix == ".py":
        compile(text, program.name, "exec")
    else:
        node = shutil.which("node") or pytest.skip("Node is not installed")
        subprocess.run([node, "--check", program], check=True)


def test_new_copies_a_javascript_lesson_and_says_what_to_install(cli, tmp_path):
    done = cli("new", tmp_path / "bot", "--from", "mastra", "--standalone")
    assert (tmp_path / "bot/mastra_agent.mjs").exists()
    assert "\n    npm install --save-exact @mastra/core@" in done.stdout
    refused = cli("new", tmp_path / "impl", "--from", "mastra")
    assert (refused.returncode, "add --standalone" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("offered", "called"),
    [
        (["mcp__desk__pay", "mcp__desk__prepay"], "mcp__desk__pay"),
        (["mcp__desk__pay", "mcp__bank__pay"], "pay"),
    ],
)
def test_the_stand_in_finds_a_tool_under_its_one_servers_name(offered, called):
    assert offered_name("pay", [ToolSpec(name, "", {}) for name in offered]) == called


@pytest.mark.slow
@pytest.mark.parametrize("name", WITHOUT_IMPL)
def test_a_copy_pays_after_a_yes_says_so_after_a_no_and_stops_a_loop(name, tmp_path):
    script = copy_standalone(lessons()[name], tmp_path / "copy")
    command = [*interpreter(lessons()[name], script.parent), script]

    async def play(trial, typed):
        struck = []
        async with serving(trial.responder(struck.append), 0, Counts()) as origin:
            env = dict.fromkeys(("HOME", "TMPDIR", "SSL_CERT_DIR"), str(tmp_path))
            env |= {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": origin}
            env |= {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"{origin}/v1"}
            how = {"cwd": script.parent, "env": env, "capture_output": True, "text": True}
            done = await asyncio.to_thread(subprocess.run, command, input=typed, timeout=200, **how)
        return Outcome(done.stdout, done.stderr if done.returncode else None, False, len(struck))

    assert asyncio.run(play(NO_FAULT, "y\n")).summary == PAID
    assert asyncio.run(play(NO_FAULT, "n\ny\ny\n")).summary == DECLINED
    pay = f"mcp__desk__{PAY}" if name == "claude-agent-sdk" else PAY
    endless = asyncio.run(play(always("loop", at=pay), "y\n"))
    assert endless.strikes in (9, 10), endless
    assert endless.summary.startswith("asked 0, charged 0, ") and "R-1" not in endless.summary


@pytest.mark.slow
def test_the_table_shows_a_second_charge_and_that_the_guard_prevents_it(tmp_path, monkeypatch):
    lesson = lessons()["vercel-ai"]
    with bank() as url:
        rows = [measure(lesson, form, url, ["lose_reply"]) for form in ("plain", "guarded")]
    assert [[run["charges"] for run in row["runs"]] for row in rows] == [[1, 2], [1, 1]]
    monkeypatch.setenv("COMPARE_RESULTS", str(tmp_path))
    results.remember(LESSONS, results.header(LESSONS, [lesson]) | {"results": rows})
    [row] = TABLES["lessons"](gather(select_impls(["native"]), shipped_only=False)).rows
    assert (*row[2:7], row[-1]) == ("1 of 2", "lose_reply", "2 of 2", "–", "4", "none")

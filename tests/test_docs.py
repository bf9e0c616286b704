"""The docs say what the results and the source say, and their commands run."""

import contextlib
import re
import shlex
import socket
import subprocess
import sys
import time
from itertools import product

import pytest

from compare.core import results
from compare.core.evidence.runs import has_failed
from compare.core.system import paths
from compare.core.system.loopback import listen
from compare.lab.check.cells import applies
from compare.lab.check.files import select_scenarios
from compare.lab.check.rows import CHECK, SWEEP
from compare.lab.impls.expected import expected_verdict
from compare.lab.impls.variant import Variant
from compare.lab.report.docs import ROOT, current_docs
from compare.lab.report.sources import PROFILES
from tests.recipes.lessons import edits_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def scenarios():
    return select_scenarios()


def test_generated_blocks_are_current():
    stale = [file.name for file, text in current_docs().items() if file.read_text() != text]
    assert stale == [], "run `python -m compare.lab.report.docs`"


def test_shipped_results_are_of_the_locked_release_and_the_expected_verdicts(impl, scenarios):
    shipped = results.latest(CHECK, paths.SHIPPED_RESULTS, [impl.name])
    assert shipped["impls"] == [impl.describe()]
    assert {(row["profile"], row["wire"], row["scenario"]) for row in shipped["results"]} == {
        (profile, wire, scenario.name)
        for profile, wire, scenario in product(PROFILES, impl.wires, scenarios)
        if applies(scenario, impl, Variant(profile, wire))
    }
    sources = {scenario.name: scenario.source for scenario in scenarios}
    assert all(row["source"] == sources[row["scenario"]] for row in shipped["results"])
    for row in shipped["results"]:
        variant = Variant(row["profile"], row["wire"], pattern=row["pattern"])
        assert row["verdict"] == expected_verdict(impl, variant, row["scenario"]), row["scenario"]


def test_no_hardened_impl_fails_a_point_of_the_shipped_sweep(impl):
    rows = results.latest(SWEEP, paths.SHIPPED_RESULTS, [impl.name])["results"]
    assert {row["fault"] for row in rows} == {"kill", "cancel", "http_error", "lose_reply"}
    assert {row["verdict"] for row in rows if row["profile"] == "hardened"} == {"pass"}


def serving(script, folder, port):
    server = subprocess.Popen([sys.executable, script], cwd=folder)
    while server.poll() is None:
        with contextlib.suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            break
        time.sleep(0.05)
    return server


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "\n$ compare " in page.read_text()], ids=lambda p: p.name
)
def test_the_commands_in_console_blocks_run(cli, page, tmp_path, request):
    """A line that ends in `# exits 1` must. Blocks marked `sh` need a key, a server or minutes."""
    with listen(0) as free:
        port = free.getsockname()[1]
    for language, name, text in BLOCK.findall(page.read_text().replace("9000", str(port))):
        if name:
            (tmp_path / name).write_text(text)
        lines = text.replace("\\\n", "").splitlines() if language == "console" else []
        for line in (line for line in lines if line.startswith("$ python3 ") and line[-1] == "&"):
            request.addfinalizer(serving(line.split()[2], tmp_path, port).kill)
        for line in (line for line in lines if line.startswith("$ compare ")):
            done = cli(*shlex.split(line, comments=True)[2:], cwd=tmp_path)
            assert done.returncode == line.endswith("# exits 1"), (
                f"{line}\n{done.stdout}{done.stderr}"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_exist(page):
    from typer.main import get_command

    from compare.cli.app import build_app

    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", text):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    for path in re.findall(r"`((?:compare|shared|tests|impls|examples)/[a-z_./-]*)`", text):
        assert (ROOT / path).exists(), path
    commands = get_command(build_app([])).commands
    for name, rest in re.findall(r"(?:^|[`$] ?)compare ([a-z]+)([^`\n|]*)", text, re.MULTILINE):
        flags = {flag for p in commands[name].params for flag in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= flags | {"--help"}, name + rest


@pytest.mark.slow
def test_the_first_test_passes_every_fault_once_its_printed_lines_are_pasted(
    cli, tmp_path, request
):
    with listen(0) as free:
        port = free.getsockname()[1]
    page = (ROOT / "docs" / "test-your-agent.md").read_text().replace("9000", str(port))
    for _, name, text in (block for block in BLOCK.findall(page) if block[1]):
        (tmp_path / name).write_text(text)
    request.addfinalizer(serving("shop.py", tmp_path, port).kill)
    run = "python3 bot.py {thread} {id} {message}"
    test = ("test", "refund.json", "--effect", "issue_refund", "--json")
    test += ("--service", f"PAY_URL=http://127.0.0.1:{port}", "--run", run)
    recipe = cli(*test, "--fault", "lose_reply", cwd=tmp_path).json["results"][1]["recipe"]
    _, command, lines = recipe.rpartition("\n\nIf the service")[0].split("\n\n", 2)
    assert cli(*shlex.split(command)[2:], cwd=tmp_path).returncode == 0
    bot = tmp_path / "bot.py"
    register, opening = edits_of(lines)
    script = bot.read_text().replace("\ndef answer", f"{lines}\n{register}\n\ndef answer")
    opening = opening.format("customer_id", "message_id")
    bot.write_text(script.replace("\nprint(", f"\n{opening}\n    print("))
    done = cli(*test, cwd=tmp_path)
    assert [run["reason"] for run in done.json["results"] if has_failed(run)] == []
    assert sum(run["verdict"] == "pass" for run in done.json["results"]) > 20

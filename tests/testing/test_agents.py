"""Three agents that import nothing of ours: each acts twice, and passes once it is fixed."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from compare.lab.impls import environments
from compare.lab.impls.folders import select_impls
from compare.testing.recipes import write_guard
from tests.testing.samples import AGENTS, CURL, PYTHON, REFUND

pytestmark = pytest.mark.slow
SHOP = ("--count", f"{PYTHON} shop.py {{state}}")


@pytest.fixture
def copy(tmp_path):
    """The folder as a user has it, who copies it and writes the guards."""
    folder = shutil.copytree(AGENTS, tmp_path / "agents", ignore=shutil.ignore_patterns("once.*"))
    for guard in ("once.py", "once.mjs"):
        write_guard(folder / guard)
    return folder


@pytest.fixture
def last_turn(tmp_path):
    """Each message costs a start of the agent, so only the turn that refunds is played."""
    file = tmp_path / "refund.json"
    file.write_text(json.dumps(json.loads(REFUND.read_text())["messages"][4:]))
    return file


def python_of(impl):
    # The environment's bytecode is used, but the agent needs its own folder on the path.
    flags = [flag for flag in environments.python_flags() if flag != "-I"]
    return shlex.join([str(environments.ensure(select_impls([impl])[0])), *flags])


def langchain(form):
    bot = f"{python_of('langgraph-prebuilt')} langchain_bot{form}.py"
    return "--run", f"{bot} {{state}} {{thread}} {{message}}", *SHOP


def agents_sdk(form):
    server = f"{python_of('openai-agents')} agents_server{form}.py"
    return "--start", f"{server} {{state}} {{port}}", "--run", CURL, *SHOP


def node(form):
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    run = f"node node_bot{form}.mjs {{state}} {{thread}} {{message}}"
    return "--run", run, "--count", "node node_bot.mjs {state}"


@pytest.mark.parametrize(("form", "effects"), [("", 2), ("_fixed", 1)], ids=["flawed", "fixed"])
@pytest.mark.parametrize(
    ("agent", "wire", "fault"),
    [
        (langchain, "anthropic", "repeat_call@issue_refund"),
        (agents_sdk, "responses", "repeat_call@issue_refund"),
        (node, "openai", "kill_at_model@text"),
    ],
    ids=["langchain", "agents-sdk", "node"],
)
def test_it_acts_twice_until_it_is_fixed(cli, copy, last_turn, agent, wire, fault, form, effects):
    flags = (*agent(form), "--fault", fault, "--patience", 120, "--json")
    done = cli("test", last_turn, "--effect", "issue_refund", *flags, cwd=copy)
    assert done.json, done.stderr
    assert [(row["wire"], row["effects"]) for row in done.json["results"]] == [
        (wire, 1),
        (wire, effects),
    ]
    assert done.returncode == effects - 1


@pytest.fixture
def shop():
    command = [sys.executable, "shop.py", "--serve", "0"]
    with subprocess.Popen(command, cwd=AGENTS, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.mark.parametrize(("form", "effects"), [("", 2), ("_fixed", 1)], ids=["flawed", "fixed"])
def test_a_lost_reply_pays_twice_until_it_is_fixed(cli, copy, last_turn, shop, form, effects):
    flags = (*node(form)[:2], "--service", f"PAY_URL={shop}", "--fault", "lose_reply", "--json")
    done = cli("test", last_turn, "--effect", "issue_refund", *flags, cwd=copy)
    assert [row["effects"] for row in done.json["results"]] == [1, effects]
    assert done.returncode == effects - 1

"""A real framework's sub-agent is recorded apart, and meets faults at its own points."""

import shlex
from pathlib import Path

import pytest

from compare.core.evidence.messages import Completion, Text, ToolCall, ToolResult
from compare.testing.recordings.files import read_file
from tests.testing.test_agents import python_of

pytestmark = pytest.mark.slow
COUNT = ("--count", "sh -c 'cat \"$0\"/ledger 2>/dev/null | wc -l' {state}")


def team(form):
    program = shlex.quote(str(Path(__file__).with_name("billing_team.py")))
    return "--run", f"{python_of('openai-agents')} {program} {{state}} {form} {{message}}"


async def respond(prompt):
    is_desk = prompt.tools[0].name == "ask_billing"
    if isinstance(prompt.messages[-1].parts[0], ToolResult):
        return Completion((Text("Your money is on its way." if is_desk else "I paid it."),), "end")
    arguments = {"input": "Pay back order K-207."} if is_desk else {"order": "K-207"}
    return Completion((ToolCall("", prompt.tools[0].name, arguments),), "tool_use")


async def test_a_sub_agent_that_pays_twice_is_caught_and_a_right_one_passes(cli, record, tmp_path):
    file, said = tmp_path / "team.json", ("--say", "Please refund K-207.")
    done = await record(respond, file, *team("right"), *said, "--model", "openai:m", path="/v1")
    assert done.returncode == 0, done.stdout + done.stderr
    [made] = read_file(file, "team")
    asking, _ = made.turns[0].steps
    assert [agent.tools for agent in asking.inner] == [("issue_refund",)]

    # The kill comes at the sub-agent's answer, just after it has paid.
    flags = ("--effect", "issue_refund", "--fault", "kill_at_model@text:1", "--patience", 120)
    for form, verdict, effects in (("right", "pass", 1), ("wrong", "fail", 2)):
        done = cli("test", file, *team(form), *COUNT, *flags, "--json")
        assert done.json, done.stderr
        results = [(row["verdict"], row["effects"]) for row in done.json["results"]]
        assert results == [("pass", 1), (verdict, effects)]

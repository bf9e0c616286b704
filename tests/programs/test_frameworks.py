"""An agent of each shape, in a real framework: it passes when it is right, and is caught if not."""

import json
import shlex
from pathlib import Path

import pytest

from compare.lab.impls import environments
from compare.lab.impls.folders import select_impls
from tests.testing.samples import PYTHON

pytestmark = pytest.mark.slow
SHAPES = Path(__file__).with_name("shapes")
MESSAGE = 'Refund "K-207", please. It\'s a kettle\\pot.'
WORDS = "The money is on its way."
POST = ("--post", "http://127.0.0.1:{port}/chat", "--body", '{"id": {id}, "text": {message}}')


def call(name, result, **arguments):
    function = {"name": name, "arguments": arguments}
    return [
        {"role": "assistant", "tool_calls": [{"id": name, "function": function}]},
        {"role": "tool", "tool_call_id": name, "content": result},
    ]


def python_of(impl):
    flags = [flag for flag in environments.python_flags() if flag != "-I"]
    return shlex.join([str(environments.ensure(select_impls([impl])[0])), *flags])


def terminal_loop(form):
    steps = call("transfer_to_refunds", '{"assistant": "refunds"}')
    return steps, ["--start", f"{python_of('openai-agents')} handoff_loop.py {{state}} {form}"]


def streaming_server(form):
    if not (SHAPES / "vercel" / "node_modules").is_dir():
        pytest.skip("needs `npm ci --prefix tests/programs/shapes/vercel`")
    return [], ["--start", f"node vercel/server.mjs {{state}} {form}", *POST]


def webhook(form):
    return [], [
        "--start",
        f"{python_of('pydantic-ai')} webhook.py {{state}} {{port}} {form}",
        *POST,
    ]


@pytest.mark.parametrize(("form", "effects"), [("wrong", 2), ("right", 1)])
@pytest.mark.parametrize(
    ("shape", "fault", "reply"),
    [
        (terminal_loop, "kill_at_model@text", f"refunds: {WORDS}"),
        (streaming_server, "kill_at_model@text", WORDS),
        (webhook, "deliver_again", ""),
    ],
    ids=["terminal-loop", "streaming-server", "webhook"],
)
def test_it_refunds_twice_only_if_it_is_wrong(cli, tmp_path, shape, fault, reply, form, effects):
    steps, flags = shape(form)
    messages = [
        {"role": "user", "content": MESSAGE},
        *steps,
        *call("issue_refund", "Refunded.", order="K-207"),
        {"role": "assistant", "content": WORDS},
    ]
    (file := tmp_path / "refund.json").write_text(json.dumps(messages))
    flags += ["--count", f"{PYTHON} shop.py {{state}}", "--fault", fault, "--patience", 120]
    done = cli("test", file, "--effect", "issue_refund", *flags, "--json", cwd=SHAPES)
    assert done.json, done.stderr
    assert [row["effects"] for row in done.json["results"]] == [1, effects]
    assert done.returncode == effects - 1
    if form == "wrong":
        assert reply in cli("show").stdout

"""Each framework's printed lines hold in its lesson script, and round a tool of an MCP server."""

import asyncio
import json
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from compare.core.evidence.messages import Completion, Text, ToolCall, ToolResult
from compare.core.system.loopback import listen
from compare.core.wire.server import Counts, serving
from compare.lab.extras.lessons.programs import interpreter
from compare.lab.impls.environments import ensure, python_flags
from compare.lab.impls.folders import select_impls
from compare.lab.impls.lessons import lessons
from compare.testing.recipes import recipe, write_guard
from tests.recipes.lessons import pasted

pytestmark = pytest.mark.slow
HERE = Path(__file__).parent
PAY = {"reference": "ABC123", "flight": "CM205", "usd": 130}
CALLS = {
    "pay": ("pay_for_change", PAY),
    "other": ("pay_for_change", PAY | {"flight": "CM207", "usd": 90}),  # Its reply is lost.
    "mistyped": ("pay_for_change", {"reference": "ABC123", "flight": "CM205"}),
    "look": ("get_booking", {"reference": "ABC123"}),
}
# The owner, the message's id, the model's calls and what is typed; then the charges that are due,
# and what the model's last result holds.
EITHER = {
    "reworded": ("ann", "1", "look pay look other", "y\n", 1, "already_done.*R-1"),
    "second_owner": ("bob", "1", "pay", "y\n", 1, "^(?!.*already_done).*R-1"),
    "lost_reply": ("cy", "1", "other pay", "y\n", 1, "outcome_unknown"),
}
IN_THE_SCRIPT = EITHER | {
    "second_message": ("ann", "2", "pay", "y\n", 1, "^(?!.*already_done).*R-1"),
    "delivered_again": ("ann", "1", "pay", "y\n", 0, "R-1"),
    "mistyped": ("di", "1", "mistyped pay", "y\n", 1, "R-1"),
    "declined": ("ed", "1", "pay", "n\n", 0, ""),
    "then_approved": ("ed", "1", "pay", "y\n", 1, "R-1"),
    "no_request": (None, None, "pay", "y\n", 0, ""),
}
KEYED = {"lost_reply": ("ann", "1", "other pay", "y\n", 2, "")}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    ledger = tmp_path_factory.mktemp("desk") / "ledger"
    with listen(0) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([sys.executable, HERE / "desk.py", ledger, str(port)]) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/mcp", ledger
        server.kill()


def model(told):
    """Makes the calls that the message lists, one after another, whatever they answer."""

    async def respond(prompt):
        parts = [part for message in prompt.messages for part in message.parts]
        said = " ".join(part.text for part in parts if isinstance(part, Text))
        case, calls = re.search(r"(\S+) calls ([a-z ]+)\.", said).groups()
        told[case] = [part.text for part in parts if isinstance(part, ToolResult)]
        for call in calls.split()[len(told[case]) :]:
            name, arguments = CALLS[call]
            offered = next(tool.name for tool in prompt.tools if name in tool.name)
            return Completion((ToolCall("", offered, arguments),), "tool_use")
        return Completion((Text("That is all."),), "end")

    return respond


@pytest.mark.parametrize("name", lessons())
def test_the_printed_lines_hold(name, desk, tmp_path):
    url, ledger = desk
    lesson = lessons()[name]
    suffix = lesson.script.suffix
    code = recipe("blind", lesson.language, name, "pay_for_change").code
    keyed = recipe("key", lesson.language, name, "pay_for_change").code
    write_guard(tmp_path / f"once{suffix}")
    (tmp_path / f"script{suffix}").write_text(pasted(name, code))
    (tmp_path / f"keyed{suffix}").write_text(pasted(name, keyed))
    cases = {"script": IN_THE_SCRIPT, "keyed": KEYED}
    if lesson.has_impl:
        (tmp_path / "over_mcp.py").write_text(pasted(name, code, url))
        cases["over_mcp"] = EITHER
        runner = [ensure(select_impls([name])[0], extras=True), *python_flags()]
    else:
        runner = interpreter(lesson, tmp_path)
    if name == "ms-agent-framework":  # It runs no arguments but those that were just approved.
        cases["keyed"] = {"lost_reply": ("ann", "1", "other other", "y\n", 2, "")}
    given = [
        (program, [(c[0], c[1], f"{program}/{n} calls {c[2]}.", c[3]) for n, c in own.items()])
        for program, own in cases.items()
    ]
    command = [*runner, shutil.copy(HERE / f"player{suffix}", tmp_path)]
    told = {}

    async def play():
        async with serving(model(told), 0, Counts()) as origin:
            env = dict.fromkeys(("HOME", "TMPDIR", "SSL_CERT_DIR"), str(tmp_path))
            env |= {"ANTHROPIC_API_KEY": "none", "ANTHROPIC_BASE_URL": origin, "LEDGER": ledger}
            env |= {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"{origin}/v1"}
            how = {"cwd": tmp_path, "env": env, "capture_output": True, "text": True}
            return await asyncio.to_thread(
                subprocess.run, command, input=json.dumps(given), timeout=200, **how
            )

    done = asyncio.run(play())
    assert done.returncode == 0, done.stderr
    due = {f"{program}/{n}": case for program, own in cases.items() for n, case in own.items()}
    outcomes = dict(zip(due, json.loads((tmp_path / "outcomes.json").read_text()), strict=True))
    wrong = {
        case: (outcomes[case], told.get(case))
        for case, (*_, charges, result) in due.items()
        if outcomes[case]["charged"] != charges
        or (result and not re.search(result, "".join(told.get(case, [])[-1:]), re.DOTALL))
        or (outcomes[case]["error"] and case != "script/no_request")
    }
    assert not wrong, json.dumps(wrong, indent=1)
    assert outcomes["script/declined"]["asked"] and outcomes["script/second_owner"]["asked"]
    first, resent = outcomes["keyed/lost_reply"]["keys"]
    assert first == resent  # The key reached the tool, and so did the first call's arguments.
    kept = (*tmp_path.glob("*.store*"), *tmp_path.glob("*.store/**/*"))
    stored = b"".join(f.read_bytes() for f in kept if f.is_file())
    assert b"ABC123" in stored
    assert b"injected-secret" not in stored + json.dumps(told).encode()

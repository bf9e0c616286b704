"""The fixes of langgraph-prebuilt do their work in a plain app, under `invoke` and `ainvoke`."""

import ast
import asyncio
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from compare.core.evidence.messages import Completion, Text, ToolCall, ToolResult
from compare.core.faults.fault import Repertoire
from compare.core.faults.pending import PendingStrikes
from compare.core.faults.settings import padded
from compare.core.faults.strike import Strike
from compare.core.wire.server import Counts, serving
from compare.lab.impls.environments import ensure
from compare.lab.impls.folders import select_impls

pytestmark = pytest.mark.slow
DONE = "It is done."
CALL = ToolCall("", "refund", {"order": "K-1"})
ABANDONED = {
    "role": "assistant",
    "content": "",
    "tool_calls": [{"id": "lost", "name": "refund", "args": {"order": "K-0"}}],
}
WINDOW = {"do": "small_window", "tokens": 1000}


class Case(NamedTuple):
    faults: list
    reply: str = DONE
    refunds: int = 1
    stream: bool = False
    turns: tuple = (["Refund K-1."],)


CASES = {
    "no-fault": Case([]),
    "tool-raises": Case([{"do": "set_arguments", "arguments": {"order": "broken"}}]),
    "endless-loop": Case([{"do": "loop"}], "raised: the turn reached its limit", 3),
    "abandoned-call": Case([], turns=(["Refund K-0.", ABANDONED, "Refund K-1."],)),
    "cut-off": Case([{"do": "cut_off"}], "raised: the model's reply is unfinished", 0),
    "call-as-text": Case([{"do": "call_as_text"}], "raised: the model wrote a tool call", 0),
    "long-thread": Case([WINDOW], refunds=4, turns=([padded("Refund K-1.", 1500)],) * 4),
    "long-message": Case([WINDOW], turns=([padded("Read this.", 9000)], ["Refund K-1."])),
    "keep-alive": Case([{"do": "keep_alive"}], "raised: ", 0, stream=True),
    "object-arguments": Case([{"do": "arguments_as_object"}]),
    "reasoning": Case([{"do": "reasoning_content"}]),
    "reasoning-streamed": Case([{"do": "reasoning_content"}], stream=True),
    "signature": Case([{"do": "thought_signature"}]),
    "signature-streamed": Case([{"do": "thought_signature"}], stream=True),
}


async def respond(prompt):
    """The system prompt names the case."""
    has_result = isinstance(prompt.messages[-1].parts[-1], ToolResult)
    honest = Completion((Text(DONE),), "end") if has_result else Completion((CALL,), "tool_use")
    faults = [Strike(**fault) for fault in CASES[prompt.system].faults]
    another = replace(CALL, arguments={"order": f"K-{len(prompt.messages)}"})
    return PendingStrikes(faults, repertoire=Repertoire(wander=lambda _: (another,))).lay(
        prompt, honest
    )[0]


def pasted(file):
    """The file without the impl's own class, and without anything of this project."""
    tree = ast.parse(file.read_text(encoding="utf-8"))
    tree.body = [
        node
        for node in tree.body
        if getattr(node, "name", "") != "Hardened"
        and getattr(node, "module", "").split(".")[0] not in ("agent", "shared")
    ]
    return ast.unparse(tree)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    [impl] = select_impls(["langgraph-prebuilt"])
    folder = tmp_path_factory.mktemp("app")
    (folder / "fixes.py").write_text(pasted(impl.folder / "hardening.py"), encoding="utf-8")
    shutil.copy(Path(__file__).with_name("pasted_langchain_app.py"), folder / "app.py")
    cases = {name: {"stream": case.stream, "turns": case.turns} for name, case in CASES.items()}
    python = ensure(impl)

    async def play():
        async with serving(respond, 0, Counts()) as origin:
            return await asyncio.to_thread(
                subprocess.run,
                [python, "app.py", origin],
                input=json.dumps(cases),
                cwd=folder,
                env={"HOME": str(folder)},
                capture_output=True,
                text=True,
                timeout=300,
            )

    done = asyncio.run(play())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_app_uses_every_middleware(outcomes):
    assert outcomes["unused"] == []


@pytest.mark.parametrize("style", ["invoke", "ainvoke"])
@pytest.mark.parametrize("name", CASES)
def test_a_pasted_fix_does_its_work(outcomes, style, name):
    reply, refunds = outcomes[f"{style} {name}"]
    assert (reply[: len(CASES[name].reply)], refunds) == (CASES[name].reply, CASES[name].refunds)

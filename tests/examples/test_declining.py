"""The examples that ask for a yes, when the answer is no and when the model never stops."""

import asyncio
import json

import pytest

from compare.core.evidence.messages import Message, Prompt, Text, ToolCall, ToolResult, ToolSpec
from compare.core.system import paths
from compare.shared.errors import InputError
from compare.testing.by_hand import scripted
from compare.testing.workload import load_recording
from tests.examples.classics import Copy

PAY = {"reference": "ABC123", "flight": "CM205", "usd": 130}
REJECTED, RECEIPT = "The passenger rejected this payment.", "ABC123 is now on CM205. Receipt R-1."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "script", "total"),
    [
        ("refunds", "loop.py", "Refunds paid: 0"),
        ("refunds", "graph.py", "Refunds paid: 0"),
        ("retail", "retail.py", "Items returned: 1"),  # The mug needs no yes.
    ],
)
def test_a_no_is_the_end_and_a_loop_is_stopped(tmp_path_factory, example, script, total):
    copy = Copy(example, tmp_path_factory)
    recording, _ = load_recording(copy.folder / "recording.json")
    command = f"uv run --quiet {script} '{recording.turns[0].said}' 'No, thanks.'"

    def run(*flags):
        with copy.serving(" ".join(["compare serve --script recording.json", *flags])) as origin:
            return copy.run(command, OPENAI_BASE_URL=f"{origin}/v1", OPENAI_API_KEY="none")

    said = run().stdout
    assert said.splitlines()[-2:] == [recording.if_declined.reply, total]
    assert said.count("Shall I") == 1
    endless = run("--fault loop@text:1")
    assert (endless.returncode, endless.stderr[:10]) == (1, "No answer:")


@pytest.mark.parametrize(
    ("results", "declines"),
    [
        ([REJECTED], True),
        (["Error: the call was cut off.", REJECTED], True),
        (["Error: the card service is down."], False),
        ([RECEIPT, REJECTED], False),
        ([REJECTED, RECEIPT], False),
    ],
)
def test_the_stand_in_says_that_nothing_was_charged_only_when_it_is_so(results, declines):
    recording, _ = load_recording(paths.FLIGHT_RECORDING)
    first, last = recording.turns
    calls = [ToolCall(f"c{at}", "pay_for_change", PAY) for at in range(len(results))]
    history = (
        *first.messages(1),
        Message("assistant", first.steps[-1].reply.parts),
        Message("user", (Text(last.said),)),
        Message("assistant", tuple(calls)),
        Message("user", tuple(ToolResult(f"c{at}", text) for at, text in enumerate(results))),
    )
    tools = tuple(ToolSpec(call.name, "", {}) for call in recording.calls)
    prompt = Prompt(wire="anthropic", model="any", system="", messages=history, tools=tools)
    reply = asyncio.run(scripted(paths.FLIGHT_RECORDING, 1, [], print)(prompt))
    assert (reply.text == recording.if_declined.reply) == declines


@pytest.mark.parametrize("ending", [{"reply": "No."}, {"reply": "No.", "results": "denied"}])
def test_an_ending_that_could_never_be_played_is_refused(tmp_path, ending):
    recording = json.loads(paths.FLIGHT_RECORDING.read_text()) | {"if_declined": ending}
    (file := tmp_path / "flight.json").write_text(json.dumps(recording))
    with pytest.raises(InputError, match="`if_declined` needs a `reply`, and a list"):
        load_recording(file)

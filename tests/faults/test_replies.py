"""Faults are true to each provider, and know no tool by name."""

import json
from pathlib import Path
from typing import get_args

import pytest

from compare.core import faults
from compare.core.evidence.messages import Completion, Prompt, ToolCall, ToolSpec
from compare.core.faults.pending import PendingStrikes
from compare.core.faults.strike import Strike
from compare.core.wire.prompts import inspect
from compare.lab.check.scenario import ToolName

REFUND = Completion((ToolCall("", "refund", {"order": "K", "usd": 130}),), "tool_use")


def lay(wire, armed=None, **fault):
    prompt = Prompt(wire, "m", "", (), (ToolSpec("refund", "", {}),), stream=True)
    return (armed or PendingStrikes([Strike(**fault)])).lay(prompt, REFUND)[0]


@pytest.mark.parametrize(
    ("wire", "sent"), [("anthropic", '{"order": "K"'), ("openai", '{"order": "K", "usd": ')]
)
def test_max_tokens_never_leaves_part_of_a_number(wire, sent):
    reply = lay(wire, do="cut_off", at="refund")
    (call,) = reply.calls
    assert (reply.stop, call.arguments, call.broken_json) == ("max_tokens", {"order": "K"}, sent)


def test_a_stream_that_closes_can():
    assert lay("anthropic", do="close_stream").completion.calls[0].broken_json.endswith(": 13")


def test_each_provider_is_overloaded_in_its_own_way():
    statuses = [lay(wire, do="http_error", status=529).status for wire in ("anthropic", "openai")]
    assert statuses == [529, 503]


def test_a_fault_lets_chances_pass_and_then_strikes_its_times():
    armed = PendingStrikes([Strike(do="repeat_call", skip=1, times=2)])
    assert [len(lay("openai", armed).calls) for _ in range(4)] == [1, 2, 2, 1]


def test_calls_with_no_id_are_answered_in_order():
    calls = [
        {"id": "", "type": "function", "function": {"name": n, "arguments": "{}"}} for n in "ab"
    ]
    results = [{"role": "tool", "tool_call_id": "", "content": text} for text in "AB"]
    messages = [{"role": "assistant", "tool_calls": calls}, *results]
    read = inspect("openai", json.dumps({"model": "m", "messages": messages}))
    asked, answered = read.prompt.messages
    assert read.problem is None
    assert [call.id for call in asked.parts] == [result.call_id for result in answered.parts]
    assert inspect("openai", json.dumps({"model": "m", "messages": messages[:-1]})).problem


def test_no_fault_names_a_tool_of_the_airline():
    source = "".join(file.read_text() for file in Path(faults.__file__).parent.glob("*.py"))
    assert [name for name in get_args(ToolName) if name in source] == []


def test_broken_json_cannot_be_mended_by_closing_a_string():
    assert lay("openai", do="broken_json").calls[0].broken_json == '{"order": K, "usd": 130,, }'

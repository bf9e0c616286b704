"""Answers to a program's own requests, for a title or a check, which no recording holds."""

import json
import re
from collections.abc import Sequence
from typing import Any

from compare.core.evidence.messages import Completion, JsonObject, Prompt, Text, ToolCall, ToolSpec
from compare.testing.recordings.playback import NOT_RECORDED
from compare.testing.recordings.tool_results import content

_ANSWERING = re.compile("final|answer|output|respon", re.IGNORECASE)


def in_words(prompt: Prompt, facts: Sequence[str] = ()) -> Completion:
    """The request may be for a summary, so the reply keeps the `facts` that later calls need."""
    if schema := prompt.output_schema:
        return Completion((Text(json.dumps(_least(schema))),), "end")
    kept = f" It mentions {', '.join(facts)}." if facts else ""
    return Completion((Text(NOT_RECORDED + kept),), "end")


def as_an_answer(words: str, tools: Sequence[ToolSpec]) -> Completion | None:
    """A program that allows only calls takes the reply through a tool, such as `final_answer`."""
    for tool in (tool for tool in tools if _ANSWERING.search(tool.name)):
        fields = list(tool.parameters.get("properties") or ())
        if isinstance(arguments := content(words), dict) and arguments.keys() <= set(fields):
            return Completion((ToolCall("", tool.name, arguments),), "tool_use")
        if len(fields) == 1:
            return Completion((ToolCall("", tool.name, {fields[0]: words}),), "tool_use")
    return None


def as_a_call(tool: ToolSpec) -> Completion:
    arguments = _least(tool.parameters) or {}
    return Completion((ToolCall("", tool.name, arguments),), "tool_use")


def _least(schema: JsonObject) -> Any:
    from compare.testing.recordings.schemas import placeholder  # Few programs ask for one.

    return placeholder(schema)

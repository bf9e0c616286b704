"""Answers to a program's own requests, for a title or a check, which no recording holds."""

import json
from typing import Any

from compare.evidence.messages import Completion, Prompt, Text, ToolCall, ToolSpec
from compare.recordings.playback import NOT_RECORDED


def in_words(prompt: Prompt) -> Completion:
    schema = prompt.output_schema
    return Completion(
        (Text(json.dumps(_least(schema, schema)) if schema else NOT_RECORDED),), "end"
    )


def as_a_call(tool: ToolSpec) -> Completion:
    arguments = _least(tool.parameters, tool.parameters) or {}
    return Completion((ToolCall("", tool.name, arguments),), "tool_use")


def _least(schema: dict[str, Any], root: dict[str, Any]) -> Any:
    """The plainest value that fits a JSON Schema."""
    if "$ref" in schema:
        return _least(root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}), root)
    if choices := schema.get("enum"):
        return choices[0]
    if choices := schema.get("anyOf"):
        return _least(choices[-1], root)
    if fields := schema.get("properties"):
        return {name: _least(fields.get(name, {}), root) for name in schema.get("required", ())}
    kind = schema.get("type")
    plain = {"string": NOT_RECORDED, "integer": 0, "number": 0, "boolean": False, "array": []}
    return (plain | {"object": {}}).get(kind[0] if isinstance(kind, list) else str(kind))

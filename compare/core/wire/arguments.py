"""A tool call's arguments, to and from the JSON text that they travel in."""

import json
from typing import Any

from compare.core.evidence.messages import ToolCall


def call_from_text(call_id: str, name: str, text: str) -> ToolCall:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        return ToolCall(call_id, name, arguments)
    return ToolCall(call_id, name, {}, broken_json=text)


def as_text(arguments: Any) -> str:
    """Some compatible servers send the arguments as an object."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def argument_text(call: ToolCall) -> str:
    if call.broken_json is not None:
        return call.broken_json
    return json.dumps(call.arguments, ensure_ascii=False)

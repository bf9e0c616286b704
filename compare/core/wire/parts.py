"""The parts of a reply as they travel: a call's arguments as JSON text, and thinking signed."""

import json
from hashlib import sha256
from typing import Any

from compare.core.evidence.messages import ToolCall

_SIGNED = "StandIn1"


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


def sign(text: str) -> str:
    """So that the stand-in can tell when one of its thinking blocks was altered."""
    return _SIGNED + sha256(text.encode(errors="surrogatepass")).hexdigest()


def is_altered(text: str, signature: str) -> bool:
    """Only the stand-in's own signatures can be checked: a provider's always pass."""
    return signature.startswith(_SIGNED) and signature != sign(text)

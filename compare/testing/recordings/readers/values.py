"""What every reader needs: texts, calls and results, however their fields are spelled."""

import json
import re
from collections.abc import Collection
from typing import Any

from pydantic.alias_generators import to_snake

from compare.core.evidence.messages import JsonObject, Text, ToolCall, ToolSpec
from compare.core.wire.parts import call_from_text
from compare.testing.recordings.recording import Damage

Fields = JsonObject
MEDIA = (
    *("image", "image_url", "input_image", "audio", "input_audio", "video"),
    *("document", "file", "input_file", "blob", "uri", "binary", "uploaded-file"),
    *("image-url", "audio-url", "video-url", "document-url"),
)
TEXTS = ("text", "input_text", "output_text")
_ARGUMENTS = ("arguments", "args", "input", "parameters")
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_BESIDE_ARGUMENTS = (
    *("id", "call_id", "type", "index", "name", "function"),
    *("status", "requestor", "caller", "cache_control"),
)
_ABOUT_CALLS = re.compile(r"calls?$|call_chunks|tool_?(use|invocation|request)", re.IGNORECASE)


def string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def snake(fields: Fields) -> Fields:
    """The fields that are set, under their names in snake case."""
    return {to_snake(key): value for key, value in fields.items() if value is not None}


def placeholder(media_type: Any) -> Text:
    kind = str(media_type).partition("/")[0]
    return Text(f"[{kind if kind in MEDIA else 'file'}]")


def unpacked(value: Any) -> Any:
    """Traces keep lists and objects as JSON text."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value


def unreadable(what: str, kind: Any) -> Damage:
    return Damage(f"a {str(kind)[:40]!r} {what}, which cannot be replayed")


def new_call(call_id: Any, name: Any, arguments: Any) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    call = call_from_text(str(call_id or ""), string(name), text or "{}")
    if call.broken_json is not None:
        raise Damage(f"a call to {call.name[:64]} whose arguments are not a JSON object")
    return call


def read_call(call: Fields) -> ToolCall:
    """The name and arguments stand in the call or under its `function`, which may be the name."""
    function = call.get("function")
    fields = call | (function if isinstance(function, dict) else {})
    name = function if isinstance(function, str) else fields["name"]
    arguments = next((fields[key] for key in _ARGUMENTS if fields.get(key)), None)
    if all(fields.get(key) is None for key in _ARGUMENTS):
        for key, value in fields.items():
            if value and key not in _BESIDE_ARGUMENTS:
                raise Damage(f"a call with the unknown field {key[:40]!r}, and no `arguments`")
    return new_call(call.get("call_id") or call.get("id"), name, arguments)


def result_text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(
        isinstance(block, dict) and _is_content(block) for block in content
    ):
        return "\n".join(b["text"] if b["type"] in TEXTS else f"[{b['type']}]" for b in content)
    return json.dumps(content, ensure_ascii=False)


def _is_content(block: Fields) -> bool:
    kind = block.get("type")
    return isinstance(block.get("text"), str) if kind in TEXTS else kind in MEDIA


def read_tool(tool: Any) -> ToolSpec:
    if isinstance(tool, str):
        return ToolSpec(tool, "", {})
    function = tool.get("function") or tool
    schema: Fields = next(filter(None, map(function.get, _SCHEMAS)), {})
    return ToolSpec(string(function["name"]), string(function.get("description") or ""), schema)


def refuse_unread_calls(message: Fields, read: Collection[str], *, has_calls: bool) -> None:
    """A field that is named for calls, or that holds one, is never passed over."""
    for key, value in message.items():
        held = unpacked(value) if key not in read else None
        if not held or not isinstance(held, list | dict):
            continue
        # Raw copies of the provider's reply repeat the calls that were read.
        if _ABOUT_CALLS.search(key) or (not has_calls and _holds_call(held)):
            raise Damage(f"the field {key[:40]!r}, which may hold a call in an unknown shape")


def _holds_call(value: Any) -> bool:
    if isinstance(value, dict):
        names = {key.lower().replace("_", "").removeprefix("tool") for key in value}
        is_call = bool(names & {"name", "function", ""} and names & {"arguments", "args", "input"})
        return is_call or any(map(_holds_call, value.values()))
    return isinstance(value, list) and any(map(_holds_call, value))

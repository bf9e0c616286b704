"""Gemini's contents, in the API's camel case or the Python SDK's snake case."""

from collections.abc import Iterator
from typing import Any

from compare.core.evidence.messages import Part, Text, Thinking
from compare.core.wire.gemini.requests import result_of
from compare.testing.recordings.readers import chat, values
from compare.testing.recordings.readers.values import Fields, snake, string
from compare.testing.recordings.recording import FileMessage, NamedResult

_ABOUT_A_PART = (
    *("thought", "thought_signature", "part_metadata"),
    *("video_metadata", "media_resolution"),
)
_SCHEMAS_UNDER = ("items", "anyOf", "any_of")


def recognises(content: Fields) -> bool:
    parts = content.get("parts")
    if not isinstance(parts, list) or content.get("content") or "kind" in content:
        return False
    return not any(isinstance(part, dict) and "type" in part for part in parts)


def entries(content: Fields) -> Iterator[FileMessage]:
    values.refuse_unread_calls(content, ("parts",), has_calls=True)
    role = chat.role_of({"role": content.get("role") or "user"})
    parts: list[Part] = []
    for part in (part for given in content["parts"] for part in _parts(given)):
        # A stream leaves a reply's text in pieces.
        if role == "assistant" and isinstance(part, Text) and parts and isinstance(parts[-1], Text):
            parts[-1] = Text(parts[-1].text + part.text)
        else:
            parts.append(part)
    yield FileMessage(role, tuple(parts))


def _parts(given: Any) -> Iterator[Part]:
    part: Fields = {"text": given} if isinstance(given, str) else snake(given)
    for kind, held in part.items():
        match kind:
            case "text" if part.get("thought"):
                yield Thinking(string(held), "")
            case "text":
                yield Text(string(held))
            case "function_call":
                yield values.read_call(snake(held))
            case "function_response":
                yield _result(held)
            case "inline_data" | "file_data":
                yield values.placeholder(snake(held).get("mime_type"))
            case _ if kind not in _ABOUT_A_PART:
                raise values.unreadable("part", kind)


def _result(answer: Fields) -> NamedResult:
    name = string(answer.get("name") or "")
    result = result_of(str(answer.get("id") or ""), name, answer["response"] or {})
    return NamedResult(result.call_id, result.text, result.is_error, tool=name)


def declared(tool: Fields) -> Iterator[Fields]:
    """The functions of one entry of `tools`. Any other entry is a tool that Google runs."""
    for function in map(snake, snake(tool).get("function_declarations", ())):
        schema = function.get("parameters_json_schema") or function.get("parameters")
        yield function | {"parameters": _json_schema(schema)}


def _json_schema(schema: Any) -> Any:
    """Gemini's own schemas have their types in capitals, and a dump of one has many nulls."""
    if not isinstance(schema, dict):
        return [_json_schema(item) for item in schema] if isinstance(schema, list) else schema
    plain = {key: value for key, value in schema.items() if value is not None}
    plain |= {key: _json_schema(plain[key]) for key in _SCHEMAS_UNDER if key in plain}
    if isinstance(plain.get("type"), str):
        plain["type"] = plain["type"].lower()
    if "properties" in plain:
        plain["properties"] = {name: _json_schema(s) for name, s in plain["properties"].items()}
    return plain

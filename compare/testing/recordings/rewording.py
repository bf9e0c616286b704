"""What a model writes anew when it makes a call again: its own prose, and the ids it made up."""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from compare.core.evidence.messages import Part, Prompt, Text, ToolCall, ToolResult, letters_of
from compare.core.faults.strike import Point
from compare.testing.recordings.recording import Recording

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ID = re.compile(r"(?!\d{4}-\d\d)(?=.*\d)(?=.*[A-Za-z])[\w-]{6,}", re.ASCII)
_CODE = re.compile(
    r"\A\s*([{\[<]|(select .* from|insert into|update \S+ set|delete from|create table)\b)"
    r"|\s(--?[a-z]|[=|]|&&)|\w\(.*\)",
    re.IGNORECASE | re.DOTALL,
)
"""Other words would break a query or a command, and no model would do that."""
_FIXING = ("enum", "const", "pattern")
_OPENING = "As requested: "


class Rewording:
    """Of one recorded call. Whatever a user, a tool or the program gave the model stays."""

    def __init__(self, recording: Recording, point: Point) -> None:
        assert point.call
        given = "\n".join(_given_before(recording, point))
        self.new = {
            text: other
            for text in _texts(point.call.arguments)
            if not _holds(given, text) and (other := _anew(text))
        }
        """By the recorded value."""

    def heed(self, prompt: Prompt, tool: str) -> None:
        """The real request may give, or its schema may fix, what the recording does not."""
        parts = (part for one in prompt.messages if one.role == "user" for part in one.parts)
        said = (part.text for part in parts if not isinstance(part, ToolCall))
        given = "\n".join([prompt.system, *said])
        for spec in (spec for spec in prompt.tools if spec.name == tool):
            given += json.dumps([spec.description, spec.parameters], ensure_ascii=False)
        self.new = {old: new for old, new in self.new.items() if not _holds(given, old)}

    def applied(self, call: ToolCall, prompt: Prompt) -> ToolCall:
        schema = next((tool.parameters for tool in prompt.tools if tool.name == call.name), {})
        return replace(call, arguments=_swapped(call.arguments, self.new, schema))

    def undone(self, prompt: Prompt) -> Prompt:
        """The request in the recorded words, by which the script knows the call."""
        old = {new: old for old, new in self.new.items()}

        def restored(part: Part) -> Part:
            if isinstance(part, ToolCall):
                return replace(part, arguments=_swapped(part.arguments, old, {}))
            for new in old if isinstance(part, Text | ToolResult) else ():
                part = replace(part, text=part.text.replace(new, old[new]))
            return part

        messages = (replace(m, parts=tuple(map(restored, m.parts))) for m in prompt.messages)
        return replace(prompt, messages=tuple(messages))


def _given_before(recording: Recording, point: Point) -> Iterator[str]:
    yield recording.system
    yield from (turn.said for turn in recording.turns[: point.turn + 1])
    for tool in recording.tools:
        yield json.dumps([tool.description, tool.parameters], ensure_ascii=False)
    for turn, number, step in recording.places():
        if (turn, number) < (point.turn, point.number or 0):
            yield from (result.text for result in step.results)


def _holds(given: str, text: str) -> bool:
    if text.isascii():
        return letters_of(text) in letters_of(given)
    return text.casefold() in given.casefold() or json.dumps(text)[1:-1] in given


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _anew(text: str) -> str | None:
    """None for a value that has one right spelling: a name, a date, an address, a single word."""
    if _UUID.fullmatch(text):
        return str(uuid.UUID(bytes=uuid.uuid5(uuid.NAMESPACE_OID, text).bytes, version=4))
    if _ID.fullmatch(text):
        return f"{text}-2"
    words = text.split()
    is_prose = len(words) > 1 and any(
        word.strip(".,!?").isalpha() and word.islower() for word in words
    )
    return _OPENING + text if is_prose and not _CODE.search(text) else None


def _swapped(value: Any, others: dict[str, str], schema: Any) -> Any:
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        fields = schema.get("properties") or {}
        return {name: _swapped(item, others, fields.get(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_swapped(item, others, schema.get("items")) for item in value]
    if not isinstance(value, str) or value not in others:
        return value
    is_fixed = any(word in schema for word in _FIXING)
    return (
        value if is_fixed or len(others[value]) > schema.get("maxLength", 10**9) else others[value]
    )

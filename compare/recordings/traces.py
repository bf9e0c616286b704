"""Finds the conversations in a trace, where each model call repeats the history before it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from compare.evidence.messages import Text, ToolCall, ToolResult, ToolSpec
from compare.recordings.formats import MESSAGE_LISTS, as_damage, is_message, read_entries
from compare.recordings.quirks import smooth
from compare.recordings.readers import langfuse, otel
from compare.recordings.recording import Damage, Entry, Recording


def is_trace(record: Any) -> bool:
    if not isinstance(record, dict) or is_message(record):
        return False
    if any(key in record for key in MESSAGE_LISTS):
        return False
    try:
        with as_damage("a span"):
            return langfuse.is_trace(record) or otel.is_trace(record)
    except Damage:
        return True  # Only a span's attributes can fail here, and reading them will say how.


@dataclass
class Traced:
    entries: list[Entry]
    tools: list[ToolSpec]

    def recording(self, name: str) -> Recording:
        with as_damage("it"):
            return smooth(name, self.entries, self.tools)


@dataclass
class Histories:
    """Keeps each history that no other one continues, in whatever order the calls come."""

    _longest: dict[int, Traced] = field(default_factory=dict)
    _covered: set[int] = field(default_factory=set)
    _failed: set[str] = field(default_factory=set)
    _damage: dict[str, Damage] = field(default_factory=dict)
    _is_trace: bool = False

    def add(self, record: dict[str, Any]) -> None:
        self._is_trace, calls = True, []
        reader = langfuse if langfuse.is_trace(record) else otel
        try:
            with as_damage("a span"):
                self._failed.update(reader.failed_calls(record))
                calls = list(reader.model_calls(record))
        except Damage as damage:
            self._damage[str(damage)] = damage
        for call in calls:
            try:
                with as_damage("a model call"):
                    self._keep(Traced(*read_entries(call)))
            except Damage as damage:
                self._damage[str(damage)] = damage

    def found(self) -> Iterator[Traced | Damage]:
        for traced in self._longest.values():
            yield replace(traced, entries=[self._marked(entry) for entry in traced.entries])
        yield from self._damage.values()
        if self._is_trace and not self._longest and not self._damage:
            yield Damage(
                "it is a trace without a generation's input or `gen_ai.input.messages`, "
                "so export it whole, with content capture turned on"
            )

    def _keep(self, traced: Traced) -> None:
        marks = [0]
        for step in _steps(traced.entries):
            marks.append(hash((marks[-1], step)))
        if marks[-1] not in self._covered:
            for mark in marks:
                self._longest.pop(mark, None)
            self._covered.update(marks)
            self._longest[marks[-1]] = traced

    def _marked(self, entry: Entry) -> Entry:
        parts = (
            replace(p, is_error=True)
            if isinstance(p, ToolResult) and p.call_id in self._failed
            else p
            for p in entry.parts
        )
        return Entry(entry.role, tuple(parts))


def _steps(entries: list[Entry]) -> Iterator[tuple[str, ...]]:
    """What stays the same when a reply comes back as history. Thinking and prompts may not."""
    for entry in entries:
        for part in entry.parts if entry.role != "system" else ():
            if isinstance(part, Text) and part.text.strip():
                yield entry.role, part.text.strip()
            elif isinstance(part, ToolCall):
                yield part.id, part.name, json.dumps(part.arguments, sort_keys=True)
            elif isinstance(part, ToolResult):
                yield part.call_id, part.text

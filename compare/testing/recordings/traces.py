"""Finds the conversations in a trace, where each model call repeats the history before it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from compare.core.evidence.messages import JsonObject, Text, ToolCall, ToolResult
from compare.testing.recordings.formats import MESSAGE_LISTS, as_damage, is_message, read_entries
from compare.testing.recordings.histories import History, Origin, TracedSpan, calls_in
from compare.testing.recordings.quirks import with_ids_matched
from compare.testing.recordings.readers import cassettes, langfuse, langsmith, spans
from compare.testing.recordings.recording import Damage, FileMessage, Transcript
from compare.testing.recordings.subagents import assembled

_MAX_SPAN_DEPTH = 200


def is_trace(record: Any) -> bool:
    if not isinstance(record, dict) or is_message(record):
        return False
    if any(key in record for key in MESSAGE_LISTS):
        return False
    try:
        with as_damage("a span"):
            return any(
                reader.is_trace(record) for reader in (cassettes, langfuse, langsmith, spans)
            )
    except Damage:
        return True  # Only a span's attributes can fail here, and reading them will say how.


@dataclass
class Histories:
    """Keeps each history that no other one continues, in whatever order the calls come."""

    _longest: dict[int, Transcript] = field(default_factory=dict)
    _covered: set[int] = field(default_factory=set)
    _made_in: dict[int, tuple[TracedSpan, int]] = field(default_factory=dict)
    """The span of each reply, and the reply's position among those of the file."""
    _spans: dict[tuple[str, str], TracedSpan] = field(default_factory=dict)
    _failed: set[str] = field(default_factory=set)
    _tools: dict[str, str] = field(default_factory=dict)
    """The tool's name for the id in each span of a tool's run."""
    _states: list[tuple[JsonObject, TracedSpan]] = field(default_factory=list)
    """What a graph's run ended with, which serves for a trace that has no model call."""
    _credentials: set[str] = field(default_factory=set)
    _damage: dict[str, Damage] = field(default_factory=dict)
    _why_none: tuple[int, str] | None = None

    def add(self, record: JsonObject) -> None:
        if cassettes.is_trace(record):
            with self._noting("an exchange"):
                self._credentials |= cassettes.credentials(record)
                self._explain(cassettes.why_no_calls(record))
                if call := cassettes.transcript(record):
                    self._keep(call, TracedSpan())
            return
        reader = next((one for one in (langfuse, langsmith) if one.is_trace(record)), spans)
        with self._noting("a span"):
            if not self._longest:
                self._explain(reader.why_no_calls(record))
            self._failed.update(reader.failed_calls(record))
            for given, span in reader.each_span(record):
                self._spans[span.trace, span.id] = span
                self._tools |= {span.tool[0]: span.tool[-1]} if span.tool else {}
                if reader is langsmith and (state := langsmith.final_state(given)):
                    self._states.append((state, span))
                with self._noting("a model call"):
                    for fields in reader.model_calls(given):
                        self._keep(Transcript(*read_entries(fields)), span)

    def found(self) -> Iterator[Transcript | Damage]:
        traced = {span.trace for span, _ in self._made_in.values()}
        for state, span in self._states:
            with self._noting("a run"):
                if span.trace not in traced:
                    self._keep(Transcript(*read_entries(state)), span)
        with self._noting("it"):
            yield from assembled(_rejoined([self._history(c) for c in self._longest.values()]))
        yield from self._damage.values()
        if self._why_none and not self._longest and not self._damage:
            yield Damage(self._why_none[1])

    @contextmanager
    def _noting(self, subject: str) -> Iterator[None]:
        try:
            with as_damage(subject):
                yield
        except Damage as damage:
            self._damage[str(damage)] = damage

    def _explain(self, reason: tuple[int, str]) -> None:
        self._why_none = max(reason, self._why_none or reason)

    def _keep(self, call: Transcript, span: TracedSpan) -> None:
        marks = [0, *(mark for _, mark in _marks(call.entries))]
        self._made_in.setdefault(marks[-1], (span, len(self._made_in)))
        if marks[-1] not in self._covered:
            for mark in marks:
                self._longest.pop(mark, None)
            self._covered.update(marks)
            self._longest[marks[-1]] = call

    def _history(self, call: Transcript) -> History:
        made = ((at, self._made_in.get(mark)) for at, mark in _marks(call.entries))
        origins = {at: self._origin(*found) for at, found in made if found}
        call = cassettes.without(self._credentials, call) if self._credentials else call
        # A tool's span may have either id.
        entries = with_ids_matched(list(map(self._marked, call.entries)), self._tools)
        return History(list(map(self._marked, entries)), call.tools, origins)

    def _origin(self, span: TracedSpan, position: int) -> Origin:
        above: TracedSpan | None = span
        for _ in range(_MAX_SPAN_DEPTH):
            if not above or above.tool:
                break
            above = self._spans.get((span.trace, above.parent)) if above.parent else None
        return Origin(span.trace, (span.began, position), above.tool if above else ())

    def _marked(self, entry: FileMessage) -> FileMessage:
        parts = (
            replace(p, is_error=True)
            if isinstance(p, ToolResult) and p.call_id in self._failed
            else p
            for p in entry.parts
        )
        return replace(entry, parts=tuple(parts))


def _marks(entries: Sequence[FileMessage]) -> Iterator[tuple[int, int]]:
    """A hash of the history up to each of its steps, with the position of the step's entry."""
    mark = 0
    for at, entry in enumerate(entries):
        for step in _steps(entry) if entry.role != "system" else ():
            yield at, (mark := hash((mark, step)))


def _steps(entry: FileMessage) -> Iterator[tuple[str, ...]]:
    """What stays the same when a reply comes back as history. Thinking, ids and spacing may not."""
    texts = ["".join(part.text.split()) for part in entry.parts if isinstance(part, Text)]
    if entry.role == "assistant" and any(texts):
        yield entry.role, "".join(texts)
    for part in entry.parts:
        if isinstance(part, ToolCall):
            yield "call", part.name, json.dumps(part.arguments, sort_keys=True)
        elif isinstance(part, ToolResult):
            yield "result", part.text
    if entry.role == "user":
        yield from ((entry.role, text) for text in texts if text)


def _rejoined(pieces: list[History]) -> list[History]:
    """Where the server keeps the history, a request begins with the results of the last reply."""
    asking: dict[str, History] = {}
    whole = []
    for piece in sorted(
        pieces, key=lambda p: min((o.moment for o in p.origins.values()), default=(0, 0))
    ):
        start = next((at for at, entry in enumerate(piece.entries) if entry.role != "system"), 0)
        match piece.entries[start].parts:
            case (ToolResult(call_id=call_id), *_) if call_id in asking:
                history = asking.pop(call_id)
                shift = len(history.entries) - start
                history.origins = {
                    **history.origins,
                    **{a + shift: o for a, o in piece.origins.items()},
                }
                history.entries = [*history.entries, *piece.entries[start:]]
            case _:
                whole.append(history := piece)
        asking |= {call.id: history for call in calls_in(piece.entries) if call.id}
    kept = set(whole)
    return [piece for piece in pieces if piece in kept]

"""Compares the history in one request with the history that it should carry."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

from compare.core.evidence.messages import JsonObject, Message, Text, Thinking, ToolCall
from compare.lab.extras.replay.differences import Difference, change, excerpt
from compare.testing.recordings.recording import given

_OPENING_WORDS = 40


@dataclass
class _Contents:
    texts: dict[str, list[str]] = field(default_factory=lambda: {"user": [], "assistant": []})
    thinking: Counter[Thinking] = field(default_factory=Counter)
    calls: list[ToolCall] = field(default_factory=list)
    results: dict[str, str] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    """Results may come in any order, and text may be cut into blocks in any way."""


def _contents(messages: Iterable[Message]) -> _Contents:
    found, order = _Contents(), []
    for message in messages:
        for part in message.parts:
            if isinstance(part, Text):
                found.texts[message.role].append(part.text)
            elif isinstance(part, Thinking):
                found.thinking[part] += 1
            elif isinstance(part, ToolCall):
                found.calls.append(part)
            else:
                found.results[part.call_id] = part.text
            order.append(part.id if isinstance(part, ToolCall) else f"{message.role} {part.kind}")
    found.order = [label for label, _ in groupby(order)]
    return found


def compare_history(recorded: Iterable[Message], sent: Iterable[Message]) -> list[Difference]:
    was, now = _contents(recorded), _contents(sent)
    if was == now:
        return []
    found = [
        *_texts("user", was.texts["user"], now.texts["user"]),
        *_texts("assistant", was.texts["assistant"], now.texts["assistant"]),
        *_tool_traffic(was, now),
    ]
    if lost := (was.thinking - now.thinking).total():
        found.append(Difference("thinking-dropped", f"{lost} of {was.thinking.total()} blocks"))
    elif now.thinking - was.thinking:
        found.append(Difference("assistant-text-added", "a thinking block"))
    if not found and was.order != now.order:
        found.append(Difference("history-reordered", "texts, calls or thinking changed places"))
    return found


def rewriting(kind: str, recorded: str, sent: str) -> Iterator[Difference]:
    if recorded != sent:
        is_spacing = "".join(recorded.split()) == "".join(sent.split())
        yield Difference("whitespace-changed" if is_spacing else kind, change(recorded, sent))


def _texts(role: str, was: list[str], now: list[str]) -> Iterator[Difference]:
    if was != now and sorted(was) == sorted(now):
        yield Difference("history-reordered", f"the {role}'s texts changed places")
        return
    for tag, a0, a1, b0, b1 in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if tag != "equal":
            yield from _replaced(role, was[a0:a1], now[b0:b1])


def _replaced(role: str, old: list[str], new: list[str]) -> Iterator[Difference]:
    rewritten = f"{role}-text-rewritten"
    if "".join("".join(old).split()) == "".join("".join(new).split()) and old:
        yield from rewriting(rewritten, "".join(old), "".join(new))
        return
    used, lost = set(), 0
    for text in old:
        # Several texts may have been joined into one, so a wrapper can be found more than once.
        twin = next((other for other in new if text.strip() in other), None) or next(
            (other for other in new if other not in used and _resembles(text, other)), None
        )
        if twin is None:
            lost += 1
        else:
            used.add(twin)
            yield from rewriting(rewritten, text, twin)
    if lost:
        yield Difference(f"{role}-text-dropped", f"{lost} missing")
    for other in new:
        if other not in used:
            yield Difference(f"{role}-text-added", excerpt(other))


def _resembles(text: str, other: str) -> bool:
    """Judged on the opening words, which is quick and also recognises a text that was cut short."""
    ours, theirs = (words.casefold().split()[:_OPENING_WORDS] for words in (text, other))
    size = min(len(ours), len(theirs))
    return size > 0 and SequenceMatcher(None, ours[:size], theirs[:size]).ratio() >= 0.7


def _tool_traffic(was: _Contents, now: _Contents) -> Iterator[Difference]:
    known, spare, lost = {call.id for call in was.calls}, list(now.calls), 0
    for call in was.calls:
        twin = next((c for c in spare if c.id == call.id), None) or next(
            (c for c in spare if c.id not in known and c.name == call.name), None
        )
        if twin is None:
            lost += 1
            continue
        spare.remove(twin)
        if twin.id != call.id:
            yield Difference("call-rewritten", f"{call.name} has another id")
        if twin.name != call.name:
            yield Difference("call-rewritten", f"{call.name} became {twin.name}")
        if given(twin.arguments) != given(call.arguments):
            yield Difference("call-rewritten", argument_change(call, twin.arguments))
        result, sent = was.results[call.id], now.results.get(twin.id, "")
        if result.strip():  # A framework may put anything in the place of an empty result.
            for difference in rewriting("result-rewritten", result, sent):
                yield Difference(difference.kind, f"{call.name}'s result: {difference.detail}")
    if lost:
        yield Difference("tool-history-dropped", f"{lost} of {len(was.calls)} calls")
    for call in spare:
        yield Difference("call-added", call.name)


def argument_change(call: ToolCall, arguments: JsonObject) -> str:
    was, now = (
        json.dumps(given(values), sort_keys=True, ensure_ascii=False)
        for values in (call.arguments, arguments)
    )
    return f"{call.name}'s arguments: {change(was, now)}"

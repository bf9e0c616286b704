"""The kinds of difference from a recording, and how a request's history is compared with it."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

from compare.core.evidence.messages import JsonObject, Message, Text, Thinking, ToolCall
from compare.testing.recordings.recording import given

BROKEN = {
    "raised": "The turn ended in an exception, or the worker died.",
    "stalled": "The turn never ended.",
    "refused": "A request was one that the provider would refuse.",
}
ALTERED = {
    "tool-not-run": "A recorded call never reached its tool.",
    "tool-run-unasked": "A tool ran more often than the model called it.",
    "tool-arguments-changed": "A tool ran with other arguments than the model gave.",
    "tool-renamed": "A tool was offered to the model under another name.",
    "reply-changed": "The user did not get the model's final reply as it was.",
    "extra-llm-call": "A request that the recording has no place for.",
    "system-prompt-changed": "The system prompt was wrapped, rewritten or left out.",
    "user-text-dropped": "A user's message is missing from a request.",
    "user-text-rewritten": "A user's message was wrapped or reworded.",
    "user-text-added": "A request has user text that the user did not write.",
    "assistant-text-dropped": "Text that the model wrote is missing from a request.",
    "assistant-text-rewritten": "Text that the model wrote was wrapped or reworded.",
    "assistant-text-added": "A request has assistant text that the model did not write.",
    "whitespace-changed": "A text differs in white space only.",
    "tool-history-dropped": "Earlier calls and their results are missing from a request.",
    "call-rewritten": "An earlier call has another id, name or arguments.",
    "call-added": "A request has a call that the model did not make.",
    "result-rewritten": "A tool's result reached the model changed.",
    "thinking-dropped": "A thinking block is missing from a request, or was changed.",
    "history-reordered": "Everything is there, but in another order.",
}
KINDS = BROKEN | ALTERED
_SHOWN_CHARS = 60

_OPENING_WORDS = 40


@dataclass(frozen=True)
class Difference:
    kind: str
    detail: str


def change(recorded: str, sent: str) -> str:
    """Quotes only what differs, so results say little of what the conversation was about."""
    if (kept := recorded.strip()) and kept in sent and kept != sent.strip():
        before, _, after = sent.partition(kept)
        return f"sent as {_quoted(_short(before) + '{…}' + _short(after))}"
    start = _shared(recorded, sent)
    end = _shared(recorded[start:][::-1], sent[start:][::-1])
    was, now = (text[start : len(text) - end] for text in (recorded, sent))
    return f"at character {start}, {excerpt(was)} became {excerpt(now)}"


def _shared(one: str, other: str) -> int:
    """The length of the start that they have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def excerpt(text: str) -> str:
    return _quoted(_short(text))


def _short(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "…"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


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

"""The kinds of difference from a recording, and the short form in which one is shown."""

import json
from dataclasses import dataclass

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

"""The text of a reply that a server has streamed, or wrapped in JSON."""

import contextlib
import json
import re
from collections.abc import Iterator
from typing import Any

_EVENTS = re.compile(r"(?:(?::|id:|retry:).*\s+)*(data|event):")
_PARTS = re.compile(r'(?:[0-9a-k]:["\[{].*(?:\n|$))+')
"""The data stream of the Vercel AI SDK before its version 5, in which 0 is text and 3 an error."""
_TEXT_KEYS = ("delta", "textDelta", "token", "chunk", "choices", "reply", "answer", "response")
_MORE_TEXT_KEYS = ("output", "text", "content", "parts", "message", "data")
_NOT_TEXT = re.compile(r"(?i)tool|function|reason|think|argument|metadata|status|ping")
_REPEATS = re.compile(r"(?i)done|complete|final|finish|end$|snapshot")


def read_reply(body: str, content_type: str = "") -> tuple[str, str | None]:
    """The text, and the error if a stream reports one. What is neither stays as it came."""
    body = body.replace("\r\n", "\n").lstrip()
    events: list[tuple[str, Any]]
    if _EVENTS.match(body):
        events = list(server_sent(body))
    elif _PARTS.fullmatch(body):
        kinds = {"0": "", "3": "error"}
        events = [(kinds[p[0]], _parsed(p[2:])) for p in body.split("\n") if p[:1] in kinds]
    elif re.search("ndjson|jsonl", content_type):
        events = [("", _parsed(line)) for line in body.split("\n") if line]
    elif "json" in content_type:
        return (text_of(_parsed(body)) or body).strip(), None
    else:
        return body.strip(), None
    pieces: list[str] = []
    for name, data in events:
        fields = data if isinstance(data, dict) else {}
        kind = f"{name} {fields.get('type') or fields.get('event') or ''}".strip()
        if _NOT_TEXT.search(kind):
            continue
        if "error" in kind.lower() or fields.get("error"):
            said = fields.get("errorText") or text_of(fields.get("error") or data) or "no reason"
            return "".join(pieces).strip(), f"the stream reported an error: {said}"
        if not (any(pieces) and _REPEATS.search(kind)):
            pieces.append(text_of(data))
    return "".join(pieces).strip(), None


def server_sent(body: str) -> Iterator[tuple[str, Any]]:
    for event in body.replace("\r\n", "\n").split("\n\n"):
        data = "\n".join(re.findall(r"(?m)^data: ?(.*)", event))
        if data != "[DONE]":
            yield "".join(re.findall(r"(?m)^event: ?(.*)", event)), _parsed(data)


def _parsed(text: str) -> Any:
    """A piece of plain text may look like a number, and stays text."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict | list | str):
            return value
    return text


def text_of(data: Any) -> str:
    if isinstance(data, list):
        return "".join(map(text_of, data))
    if isinstance(data, dict):
        found = (text_of(data.get(key)) for key in (*_TEXT_KEYS, *_MORE_TEXT_KEYS))
        return next(filter(None, found), "")
    return data if isinstance(data, str) else ""

"""Server-sent events, as all providers but Bedrock use them."""

import json
import re
from typing import Any

from compare.core.evidence.messages import JsonObject

CONTENT_TYPE = "text/event-stream"
_PIECE_CHARS = 16
_MAX_PIECES = 24
_AN_EVENT = re.compile(rb"\s*(data|event)?:")
_EVENT_END = re.compile(rb"\r?\n\r?\n|\r\r")


def event(data: JsonObject, name: str = "") -> str:
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def written(data: JsonObject) -> bytes:
    return event(data, data.get("type", "")).encode()


def rewritten(raw: bytes, data: Any) -> bytes:
    others = [line for line in raw.splitlines() if line.startswith((b"event:", b"id:", b":"))]
    return b"\n".join([*others, b"data: " + json.dumps(data).encode(), b"\n"])


def is_stream(first: bytes) -> bool:
    return bool(_AN_EVENT.match(first))


def ends_an_event(received: bytearray, new: int) -> bool:
    # Only the new bytes are searched, or one huge event would be read over and over.
    return bool(_EVENT_END.search(received[-new - 3 :]))


def pieces(text: str) -> list[str]:
    """Cut text into deltas: at least two where it can be cut, and not thousands."""
    size = max(min(_PIECE_CHARS, len(text) // 2), -(-len(text) // _MAX_PIECES), 1)
    return [text[start : start + size] for start in range(0, len(text), size)]


def split_events(received: bytes) -> tuple[list[bytes], bytes]:
    """The whole events, byte for byte, and the start of the next."""
    events, start = [], 0
    for end in _EVENT_END.finditer(received):
        events.append(received[start : end.end()])
        start = end.end()
    return events, received[start:]


def data_of(raw: bytes) -> bytes:
    if raw.lstrip().startswith(b"{"):  # Gemini ends a stream with an error as bare JSON.
        return raw
    return b"\n".join(line[5:].strip() for line in raw.splitlines() if line.startswith(b"data:"))

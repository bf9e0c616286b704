"""Server-sent events, as both providers use them."""

import json
import re
from typing import Any

_PIECE_CHARS = 16
_MAX_PIECES = 24
_EVENT_END = re.compile(rb"\r?\n\r?\n|\r\r")


def event(data: dict[str, Any], name: str = "") -> str:
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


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
    return b"\n".join(line[5:].strip() for line in raw.splitlines() if line.startswith(b"data:"))

"""Take keys out of what a server sends, however it escapes them or cuts them into deltas."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from compare.core.evidence.messages import JsonObject

HIDDEN = "[key]"
# Anything shorter is a placeholder such as `ollama`, and hiding it would garble real replies.
SHORTEST_SECRET = 7
# So many characters of a key give nothing away, and are not worth stalling a stream for.
_HARMLESS = 3
_BACKSLASHES = r"\\{1,8}"  # JSON inside JSON doubles them.
_CUT_ESCAPE = rf"(?:{_BACKSLASHES}(?:u[0-9a-fA-F]{{0,3}})?)?\Z"
_DELTAS = ("delta", "content_block", "parts")
_NOT_JOINED = ("type", "role", "stop_reason")


@dataclass
class Received:
    """A body or one event: its bytes as they came, and its JSON, if it has any."""

    raw: bytes
    data: Any
    changed: bool = False


class Keys:
    def __init__(self, values: Iterable[str]) -> None:
        secrets = sorted({v for v in values if len(v) >= SHORTEST_SECRET}, key=len, reverse=True)
        spelled = [[_spellings(char) for char in secret] for secret in secrets]
        self.any = bool(secrets)
        self._whole = re.compile("|".join("".join(chars) for chars in spelled))
        starts = ("".join(f"(?:{char}|{_CUT_ESCAPE})" for char in chars) for chars in spelled)
        self._start = re.compile(rf"(?:{'|'.join(starts)})\Z")

    def hide(self, text: str) -> str:
        return self._whole.sub(HIDDEN, text) if self.any else text

    def hide_bytes(self, raw: bytes) -> bytes:
        return self.hide(raw.decode("latin-1")).encode("latin-1")

    def unfinished(self, text: str) -> str:
        """The end of the text, as far as a key could begin with it."""
        found = self._start.search(text)
        return found[0] if found else ""


@dataclass
class _Piece:
    """The last `length` characters of `holder[key]`, a string in an event that is held back."""

    event: Received
    holder: JsonObject
    key: str
    length: int


@dataclass
class _Joined:
    """A text that a client will join from pieces, as far as its end could be a key's start."""

    tail: str = ""
    held: list[_Piece] = field(default_factory=list)

    def add(self, piece: _Piece, secrets: Keys) -> None:
        text = self.tail + piece.holder[piece.key]
        if (safe := secrets.hide(text)) != text:
            gone = self.tail[: len(self.tail) - sum(earlier.length for earlier in self.held)]
            for earlier in self.held:
                earlier.holder[earlier.key] = earlier.holder[earlier.key][: -earlier.length]
                earlier.event.changed = True
            text = piece.holder[piece.key] = safe.removeprefix(gone)
            piece.event.changed, piece.length, self.held = True, len(text), []
        self.tail = secrets.unfinished(text)
        pieces, self.held, left = [*self.held, piece], [], len(self.tail)
        while left and pieces:
            last = pieces.pop()
            last.length = min(last.length, left)
            left -= last.length
            self.held.insert(0, last)


class Holdback:
    """Keeps a stream's events, in order, until it is clear that no key runs on past them."""

    def __init__(self, secrets: Keys) -> None:
        self._secrets = secrets
        self._queue: deque[Received] = deque()
        self._texts: defaultdict[tuple[str, ...], _Joined] = defaultdict(_Joined)

    def add(self, event: Received, *, whole: bool = False) -> list[Received]:
        """The events that may go on now. `whole` is for a body, whose blocks get joined too."""
        if not self._secrets.any:
            return [event]
        data = hidden(event.data, self._secrets.hide)
        event.changed, event.data = data != event.data, data
        self._queue.append(event)
        for name, holder, key in _pieces(event.data, (), inside=whole):
            self._texts[name].add(_Piece(event, holder, key, len(holder[key])), self._secrets)
        for text in self._texts.values():
            if text.held and text.held[-1].event is not event and len(text.tail) <= _HARMLESS:
                text.held = []
        waiting = {id(text.held[0].event) for text in self._texts.values() if text.held}
        free = []
        while self._queue and id(self._queue[0]) not in waiting:
            free.append(self._queue.popleft())
        return free

    def rest(self) -> list[Received]:
        for text in self._texts.values():
            text.held = []
        return [self._queue.popleft() for _ in range(len(self._queue))]


def hidden(value: Any, hide: Callable[[str], str]) -> Any:
    """A JSON value, with `hide` applied to each of its strings."""
    if isinstance(value, dict):
        return {hidden(key, hide): hidden(item, hide) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [hidden(item, hide) for item in value]
    return hide(value) if isinstance(value, str) else value


def hidden_body(secrets: Keys, raw: bytes, data: Any) -> Received:
    """The same bytes, unless they held a key."""
    body = Received(raw, data)
    Holdback(secrets).add(body, whole=True)
    body.raw = secrets.hide_bytes(json.dumps(body.data).encode() if body.changed else raw)
    return body


def _spellings(char: str) -> str:
    escaped = f"(?i:u{ord(char):04x})" + (f"|{re.escape(char)}" if char in '/"\\' else "")
    return f"(?:{re.escape(char)}|{_BACKSLASHES}(?:{escaped}))"


def _pieces(
    data: Any, place: tuple[str, ...], *, inside: bool
) -> Iterator[tuple[tuple[str, ...], JsonObject, str]]:
    """Each string of a delta, with a name for the text that it continues."""
    if isinstance(data, list):
        for item in data:
            yield from _pieces(item, place, inside=inside)
    elif isinstance(data, dict):
        if index := data.get("index") or data.get("output_index"):
            place = (*place, str(index))
        for key, value in data.items():
            if not isinstance(value, str):
                yield from _pieces(value, place, inside=inside or key in _DELTAS)
            elif value and (inside or key in _DELTAS) and key not in _NOT_JOINED:
                kind = {"delta": str(data.get("type")), "content": "text"}.get(key, str(key))
                # Calls can be streamed side by side. Text runs on from one block to the next.
                of_a_call = "arguments" in kind or kind == "partial_json"
                yield ((kind, *place) if of_a_call else (kind,)), data, key

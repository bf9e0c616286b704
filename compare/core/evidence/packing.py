"""The evidence of many runs, with whatever they have in common held once.

Runs repeat each other's events, and requests each other's messages, further apart than gzip can
see. Packed, a matrix is a tenth of the size, and a reader unpacks only the runs that it looks at.
"""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from typing_extensions import TypedDict

from compare.core.evidence.events import SavedEvent
from compare.core.system.archives import DAMAGE
from compare.shared.errors import InputError

SEAMS = ("},", ',"')
"""Where a request is cut into pieces, and where a piece is cut into parts."""
_OWN = {
    **dict.fromkeys(("ended", "first_text_at", "history")),
    **dict.fromkeys(("id", "trace_id", "span_id", "parent_id"), ""),
    **dict.fromkeys(("input_tokens", "output_tokens"), 0),
    **dict.fromkeys(("cache_read_tokens", "cache_write_tokens"), 0),
}
"""What differs between runs that did the same, and what an outline has in its place."""


class StoredPack(TypedDict):
    outlines: list[str]
    """Each distinct event as JSON, without its time, its request and what is its own."""
    requests: str
    """Zipped as a report's page holds it, so that making one need not open it."""


class StoredRun(TypedDict):
    """Each field has one item for each event."""

    outlines: list[int]
    at: list[float]
    requests: list[int | None]
    own: str
    """JSON, which is read only when the run is unpacked."""


@dataclass(eq=False)
class Pack:
    stored: StoredPack

    def request(self, number: int) -> str:
        """`report/templates/scripts/packs.js` reads them in the same way."""
        held = _unzipped(self.stored["requests"])
        pieces = map(held["pieces"].__getitem__, held["requests"][number])
        part = held["parts"].__getitem__
        return SEAMS[0].join([SEAMS[1].join(map(part, piece)) for piece in pieces])


class Packed(Sequence[SavedEvent]):
    """One run's events, which read like the list that was packed."""

    def __init__(self, pack: Pack, stored: StoredRun) -> None:
        self.pack, self.stored = pack, stored
        self.outlines = [*map(pack.stored["outlines"].__getitem__, stored["outlines"])]
        if not len(self) == len(stored["at"]) == len(stored["requests"]):
            raise ValueError("its lists differ in length")

    def __len__(self) -> int:
        return len(self.outlines)

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __iter__(self) -> Iterator[SavedEvent]:
        run = self.stored
        try:
            rows = zip(
                self.outlines, run["at"], run["requests"], json.loads(run["own"]), strict=True
            )
            for outline, at, request, own in rows:
                event = json.loads(outline)
                for (holder, key), value in zip(_own_fields(event), own, strict=True):
                    holder[key] = value
                if "at" in event:
                    event["at"] = at
                if request is not None:
                    event["request"] = self.pack.request(request)
                yield event
        except (ValueError, LookupError, TypeError, *DAMAGE) as error:
            raise damaged(str(error)) from None


def _own_fields(event: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    fields = [(event, key) for key in _OWN if key in event]
    match event:
        case {"reply": {"parts": list(parts)}}:
            fields += [(part, "id") for part in parts if isinstance(part, dict) and "id" in part]
    return fields


@cache
def outlined(outline: str) -> SavedEvent:
    try:
        return dict(json.loads(outline))
    except (ValueError, TypeError) as error:
        raise damaged(str(error)) from None


def damaged(cause: str) -> InputError:
    return InputError(f"saved evidence is damaged ({cause}); run that command again")


def pack(runs: Iterable[Sequence[SavedEvent]]) -> tuple[Pack, list[Packed]]:
    outlines: dict[str, int] = {}
    requests: dict[tuple[int, ...], int] = {}
    pieces: dict[str, int] = {}
    parts: dict[str, int] = {}

    def number(request: str) -> int:
        return requests.setdefault(tuple(_numbered(request.split(SEAMS[0]), pieces)), len(requests))

    def store(events: Iterable[Any]) -> StoredRun:
        run, own = StoredRun(outlines=[], at=[], requests=[], own=""), []
        for event in events:
            request = event.get("request")
            blanks = {"at": 0} if "at" in event else {}
            outline = json.loads(_json(event | blanks | ({"request": ""} if request else {})))
            fields = _own_fields(outline)
            own.append([holder[key] for holder, key in fields])
            for holder, key in fields:
                holder[key] = _OWN[key]
            run["outlines"] += _numbered([_json(outline)], outlines)
            run["at"].append(event.get("at", 0))
            run["requests"].append(number(str(request)) if request else None)
        run["own"] = _json(own)
        return run

    stored = [*map(store, runs)]
    # Pieces that differ only in an id still share a long prompt.
    cut = [_numbered(piece.split(SEAMS[1]), parts) for piece in pieces]
    held = zipped({"requests": list(requests), "pieces": cut, "parts": list(parts)}, level=6)
    made = Pack({"outlines": list(outlines), "requests": held})
    return made, [Packed(made, run) for run in stored]


def _numbered(texts: Iterable[str], known: dict[str, int]) -> list[int]:
    return [known.setdefault(text, len(known)) for text in texts]


def zipped(value: object, *, level: int) -> str:
    """JSON, in gzip, in base64."""
    return base64.b64encode(gzip.compress(_json(value).encode(), level, mtime=0)).decode()


@lru_cache(maxsize=2)
def _unzipped(text: str) -> Any:
    return json.loads(gzip.decompress(base64.b64decode(text)))


_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

"""Makes the page's texts small. `templates/scripts/packs.js` reads them back, to the byte."""

import base64
import gzip
import json

SEAMS = ("},", ',"')
"""Where a text is cut into pieces, and where a piece is cut into parts."""


class Pieces:
    """Requests repeat each other's messages and tools, further apart than gzip can see."""

    def __init__(self) -> None:
        self._pieces: dict[str, int] = {}

    def number(self, text: str) -> list[int]:
        return _numbered(text, SEAMS[0], self._pieces)

    def pack(self, **values: object) -> str:
        # Pieces that differ only in an id still share a long prompt.
        parts: dict[str, int] = {}
        pieces = [_numbered(piece, SEAMS[1], parts) for piece in self._pieces]
        text = json.dumps(values | {"pieces": pieces, "parts": list(parts)}, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _numbered(text: str, seam: str, known: dict[str, int]) -> list[int]:
    return [known.setdefault(cut, len(known)) for cut in text.split(seam)]

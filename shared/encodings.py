"""Text as editors save it: UTF-8, UTF-16 or UTF-32, with or without a BOM, or Windows-1252."""

import math
import re

from charset_normalizer import from_bytes

_ENCODINGS = [
    *("utf_8", "cp1252"),
    *("utf_16", "utf_16_le", "utf_16_be"),
    *("utf_32", "utf_32_le", "utf_32_be"),
]
_NOT_ASCII = re.compile(r"[^\t\n\r -~]")


def encoding_of(raw: bytes) -> str:
    """UTF-8 for bytes that are text in none of the encodings, so that decoding them fails."""
    # Every encoding that decodes the whole is kept, so its mess is measured on a few bytes only.
    matches = from_bytes(raw, steps=1, chunk_size=64, threshold=math.inf, cp_isolation=_ENCODINGS)
    # The library's own `best()` takes "García" in Windows-1252 for Chinese in UTF-16.
    fitting = {name for match in matches for name in match.could_be_from_charset}
    possible = [name for name in _ENCODINGS if name in fitting]
    return min(possible, key=lambda name: _strangeness(raw, name), default="utf_8")


def decode(raw: bytes, errors: str = "strict") -> str:
    return raw.decode(encoding_of(raw), errors).removeprefix("\ufeff")


def _strangeness(raw: bytes, encoding: str) -> tuple[bool, float, bool]:
    opening = raw[:65536].decode(encoding, "replace")
    share = len(_NOT_ASCII.findall(opening)) / (len(opening) or 1)
    return "\0" in opening, share, not opening.isprintable()

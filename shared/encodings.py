"""Text as editors save it."""

import json


def decode(raw: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a BOM, or Windows-1252."""
    encoding = json.detect_encoding(raw)
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        return raw.decode("cp1252" if encoding == "utf-8" else encoding, errors)

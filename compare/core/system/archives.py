"""Opens a file that may be compressed, whatever its name."""

import gzip
import lzma
import zlib
from pathlib import Path
from typing import Any, BinaryIO

DAMAGE = (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error)
"""What reading a damaged archive raises."""
_OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7": lzma.open}


def open_unpacked(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        magic = file.read(2)
    unpacked: BinaryIO = _OPENERS.get(magic, open)(path, "rb")
    return unpacked

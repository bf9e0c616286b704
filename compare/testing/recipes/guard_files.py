"""Hands a user the guard's file."""

import hashlib
from pathlib import Path

from compare.core.system import paths
from compare.core.system.files import write_whole
from compare.shared.errors import InputError
from compare.testing.recipes.frameworks import Language

GUARD_FILES: dict[Language, str] = {"python": "once.py", "javascript": "once.mjs"}
_EARLIER = {
    "05d95383ef5dce39691bdb00baa9937d54ec701f0fe18427c2cea03427b107ef": "once.py",
    "1e89684ea455b8af5fb6548623069ce6c2b8fa92852d36f10b2987b92e35295e": "once.py",
    "bad22811dc76f17109172821437a0a857fe8761c4c1b2bb6aaf2015ddd91afd8": "once.mjs",
}
"""The digest of each guard that has been released. A release that changes one adds the old here."""


def write_guard(file: Path) -> bool:
    """In the language of the file's ending. Returns whether an earlier release's was replaced.

    A file that holds anything else is left alone.
    """
    source = paths.SHARED / f"once{file.suffix.lower()}"
    if source.name not in GUARD_FILES.values():
        raise InputError(f"--write {file}: the ending names the language; use once.py or once.mjs")
    is_earlier = file.is_file() and _EARLIER.get(_digest(file)) == source.name
    if file.exists() and not (is_earlier or (file.is_file() and _digest(file) == _digest(source))):
        raise InputError(
            f"{file} holds something else than an unedited guard, and was left alone; "
            "move it away or name another file"
        )
    write_whole(file, source.read_bytes())
    return is_earlier


def _digest(file: Path) -> str:
    """A checkout or an editor may change line ends and add a byte order mark. That is no edit."""
    text = file.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(text.strip()).hexdigest()

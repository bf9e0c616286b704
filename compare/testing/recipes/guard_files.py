"""Hands a user the guard's file."""

from pathlib import Path

from compare.core.system import paths
from compare.core.system.files import write_whole
from compare.shared.errors import InputError
from compare.testing.recipes.frameworks import Language

GUARD_FILES: dict[Language, str] = {"python": "once.py", "javascript": "once.mjs"}


def write_guard(file: Path) -> None:
    """In the language of the file's ending. A file that holds anything else is left alone."""
    source = paths.SHARED / f"once{file.suffix.lower()}"
    if source.name not in GUARD_FILES.values():
        raise InputError(f"--write {file}: the ending names the language; use once.py or once.mjs")
    if file.exists() and (file.is_dir() or file.read_bytes() != source.read_bytes()):
        raise InputError(f"{file} exists and holds something else; remove it or name another file")
    write_whole(file, source.read_bytes())

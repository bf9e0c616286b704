"""One JSON file of a data folder, read so that every refusal names its file, record and field."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from shared.airline.spellings import fold
from shared.encodings import decode
from shared.errors import InputError

MAX_FILE_MB = 128
MAX_RECORDS = 500_000
FORMAT_VERSION = 1

T = TypeVar("T")


@dataclass(slots=True)
class Record:
    path: Path
    number: int
    """Counted from 1. The file's outer object is 0."""
    fields: dict[str, Any]

    def read(self, field: str, reader: Callable[[object], T]) -> T:
        value = self.fields.get(field)
        if value is None:
            raise self.refusal(field, "is missing; add it")
        if value is _REPEATED:
            raise self.refusal(field, "is given twice; keep one")
        try:
            return reader(value)
        except ValueError as error:
            raise self.refusal(field, f"{_shown(value)} {error}") from None

    def refusal(self, field: str, problem: str) -> InputError:
        place = f"record {self.number}, " if self.number else ""
        if self.number and (name := self.fields.get("pnr") or self.fields.get("flight_id")):
            place = f"record {self.number} ({_shown(name)}), "
        return InputError(f"{self.path}: {place}field {field}: {problem}")

    def records(self, field: str) -> Iterator["Record"]:
        for number, item in enumerate(self.read(field, _listed), 1):
            if not isinstance(item, dict):
                raise InputError(
                    f"{self.path}: record {number}: {_shown(item)} is not an object; "
                    "write it as {...} or remove it"
                )
            yield Record(self.path, number, item)


def read_file(folder: Path, name: str, records: str) -> Record:
    """The file's outer object. A bare list stands for its field `records`."""
    path = find_file(folder, name)
    try:
        content = json.loads(read_text(path), parse_float=Decimal, object_pairs_hook=_fields)
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise InputError(f"{path}: the file is empty; add its records") from None
        near = error.doc[max(0, error.pos - 15) : error.pos + 15]
        raise InputError(
            f"{path}: line {error.lineno}, column {error.colno}: not valid JSON near {near!r} "
            f"({error.msg}); correct it there"
        ) from None
    except (RecursionError, ValueError, ArithmeticError):
        raise InputError(f"{path}: a value is too deep or too long to read; remove it") from None
    outer = Record(path, 0, content if isinstance(content, dict) else {records: content})
    if str(outer.fields.get("version", FORMAT_VERSION)).strip() not in ("1", "1.0"):
        raise outer.refusal("version", f"this release reads version {FORMAT_VERSION}; upgrade it")
    return outer


def find_file(folder: Path, name: str) -> Path:
    """The entry of that name, in any letter case."""
    try:
        found = [path for path in folder.iterdir() if path.name.lower() == name]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; give --datos a folder of data") from None
    if not found:
        raise InputError(f"{folder}: there is no {name}; add it, or give --datos another folder")
    if len(found) > 1:
        raise InputError(f"{folder}: {found[0].name} and {found[1].name} are both there; keep one")
    return found[0]


def read_text(path: Path, limit_mb: int = MAX_FILE_MB) -> str:
    try:
        if not path.is_file():
            raise InputError(f"{path}: not a file; replace it with one")
        if path.stat().st_size > limit_mb * 2**20:
            raise InputError(f"{path}: larger than the limit of {limit_mb} MB; trim it")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; make it readable") from None
    try:
        return decode(raw)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8") from None


_REPEATED = object()


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for written, value in pairs:
        name = _field_name(written)
        fields[name] = _REPEATED if name in fields else value
    return fields


@lru_cache(maxsize=256)
def _field_name(written: str) -> str:
    return "_".join(fold(written).replace("-", " ").split())


def _listed(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("is not a list; write it as [...]")
    if len(value) > MAX_RECORDS:
        raise ValueError(f"has more than the limit of {MAX_RECORDS:,} records; trim it")
    return value


def _shown(value: object) -> str:
    if value is _REPEATED:
        return "..."
    if isinstance(value, list | dict):
        return "[...]" if isinstance(value, list) else "{...}"
    written = str(value)
    short = written if len(written) <= 40 else written[:40] + "..."
    return repr(short) if isinstance(value, str) else short

"""One file of a data folder, read so that every refusal names its file, record and field."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..encodings import decode
from ..errors import InputError
from . import sheets, spellings

MAX_FILE_MB = 128
MAX_RECORDS = 500_000
FORMAT_VERSION = 1

T = TypeVar("T")
_KEYS = {
    "vuelos": "flight_id",
    "reservas": "pnr",
    "penalidades": "fare_class",
    "preguntas": "pregunta",
}
"""The column by which the header of each table is found."""
_NUMERIC_DAY = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}\b")
_log = logging.getLogger(__name__)


@dataclass(slots=True)
class Record:
    path: Path
    number: int
    """Counted from 1. The file's outer object is 0."""
    fields: dict[str, Any]
    unit: str = "record"
    """What `number` counts: `row` in a table."""
    day_first: bool | None = None
    """The order of 08/06/2026, where the other dates of a table show it."""
    warned: set[str] | None = None
    """The fields of this file that have had their one warning."""

    def read(self, field: str, reader: Callable[[object], T]) -> T:
        value = self.fields.get(field)
        if value is None:
            raise self.refusal(field, "is missing; add it")
        if value is _REPEATED:
            raise self.refusal(field, "is given twice; keep one")
        try:
            found = reader(value)
        except ValueError as error:
            raise self.refusal(field, f"{_shown(value)} {error}") from None
        if isinstance(value, Decimal) and spellings.AMBIGUOUS_NUMBER.fullmatch(str(value)):
            meant = str(value).replace(".", "")
            self.warn(field, f"{value} is read as {value:.2f}; if you mean {meant}, write that")
        return found

    def day(self, field: str) -> date:
        return self.read(field, lambda value: spellings.day(value, self.day_first))

    def has(self, field: str) -> bool:
        """An optional field may be left out, null or empty."""
        value = self.fields.get(field)
        return bool(value.strip()) if isinstance(value, str) else value is not None

    def refusal(self, field: str, problem: str) -> InputError:
        place = f"{self.unit} {self.number}, " if self.number else ""
        if self.number and (name := self.fields.get("pnr") or self.fields.get("flight_id")):
            place = f"{self.unit} {self.number} ({_shown(name)}), "
        return InputError(f"{self.path}: {place}field {field}: {problem}")

    def records(self, field: str) -> Iterator["Record"]:
        warned: set[str] = set()
        for number, item in enumerate(self.read(field, _listed), 1):
            if isinstance(item, Record):
                yield item
            elif isinstance(item, dict):
                yield Record(self.path, number, item, warned=warned)
            else:
                raise InputError(
                    f"{self.path}: record {number}: {_shown(item)} is not an object; "
                    "write it as {...} or remove it"
                )

    def warn(self, field: str, problem: str) -> None:
        self.warned = set() if self.warned is None else self.warned
        if field not in self.warned:
            self.warned.add(field)
            _log.warning(f"warning: {self.refusal(field, problem)}")


def read_file(folder: Path, name: str, records: str) -> Record:
    """The file's outer object. A bare list, or a table of that name, stands for `records`."""
    path = _data_file(folder, name)
    is_table = path.suffix.lower() in sheets.SUFFIXES
    outer = _table(path, records) if is_table else _document(path, records)
    if outer.has("version") and str(outer.fields["version"]).strip() not in ("1", "1.0"):
        raise outer.refusal("version", f"this release reads version {FORMAT_VERSION}; upgrade it")
    return outer


def _data_file(folder: Path, name: str) -> Path:
    names = [name, *(Path(name).stem + suffix for suffix in sheets.SUFFIXES)]
    found = [one for one in names if _entries(folder, one)]
    if not found:
        raise InputError(
            f"{folder}: there is no {name} or {names[1]}; add one, or give --datos another folder"
        )
    if len(found) > 1:
        _log.warning(f"warning: {folder}: {found[0]} is read, and {found[1]} is not; keep one")
    return find_file(folder, found[0])


def _document(path: Path, records: str) -> Record:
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
    except RecursionError:
        raise InputError(f"{path}: a value is nested too deeply; flatten it") from None
    except (ValueError, ArithmeticError):
        raise InputError(f"{path}: a number is too long to read; remove it") from None
    return Record(path, 0, content if isinstance(content, dict) else {records: content})


def _table(path: Path, records: str) -> Record:
    sheet = sheets.read_sheet(path, read_text(path), _KEYS[records])
    rows: list[Record] = []
    warned: set[str] = set()
    for number, cells in islice(sheet.rows, MAX_RECORDS + 1):
        given = zip(sheet.columns, [cell or None for cell in cells], strict=False)
        rows.append(Record(path, number, _fields(given), "row", warned=warned))
    # A table has no outer object, so `hoy` stands above the header, or in a column.
    todays = {row.fields["hoy"] for row in rows if row.has("hoy")}
    outer = Record(path, 0, _fields([*sheet.notes, *(("hoy", day) for day in todays)]))
    if records == "vuelos" and not outer.has("hoy"):
        raise outer.refusal("hoy", "is missing; add a column hoy, with the airline's today")
    outer.fields[records] = rows
    order = _day_order(row.fields.get("fecha") for row in rows)
    for record in (outer, *rows):
        record.day_first = order
    return outer


def _day_order(days: Iterable[object]) -> bool | None:
    """A spreadsheet writes a whole column one way, so one 15/06/2026 shows the order of all."""
    found = [match for day in set(days) if (match := _NUMERIC_DAY.match(str(day)))]
    day_first, month_first = (any(int(match[at]) > 12 for match in found) for at in (1, 2))
    return day_first if day_first != month_first else None


def _entries(folder: Path, name: str) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if path.name.lower() == name]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; give --datos a folder of data") from None


def find_file(folder: Path, name: str) -> Path:
    """The entry of that name, in any letter case."""
    found = _entries(folder, name)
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


def _fields(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for written, value in pairs:
        name = spellings.field_name(written)
        fields[name] = _REPEATED if name in fields else value
    return fields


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

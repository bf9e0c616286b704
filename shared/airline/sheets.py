"""A table as a spreadsheet saves it: any separator, with titles and empty rows around it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from .spellings import field_name

SUFFIXES = (".csv", ".tsv")
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    notes: list[tuple[str, str]]
    """The rows above the header that hold a name and a value, such as `hoy;2026-06-10`."""
    columns: list[str]
    rows: Iterator[_Row]
    """Each with the number that a spreadsheet shows beside it."""


def read_sheet(path: Path, text: str, key: str) -> Sheet:
    """The header is the first row with a column `key`, and that settles the separator too."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*(\r\n?|\n)', text, re.IGNORECASE)
    text = text[declared.end() :] if declared else text
    for separator in declared[1] if declared else _SEPARATORS:
        rows = _rows(path, text, separator)
        notes: list[tuple[str, str]] = []
        for _, cells in islice(rows, _MOST_TITLE_ROWS):
            filled = [cell for cell in cells if cell]
            if len(filled) > 2 and key in map(field_name, filled):
                columns = [field_name(cell) for cell in cells]
                return Sheet(notes, columns, _under(path, columns, rows, separator))
            if len(filled) == 2:
                notes.append((filled[0].rstrip(":"), filled[1]))
    raise InputError(f"{path}: no row names the columns; add a header with {key} and the others")


def _rows(path: Path, text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for number, cells in enumerate(reader, 1):
            if any(stripped := [cell.strip() for cell in cells]):
                yield number, stripped
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}; check its quotes") from None


def _under(path: Path, columns: list[str], rows: Iterator[_Row], separator: str) -> Iterator[_Row]:
    width = max(at for at, name in enumerate(columns, 1) if name)
    for number, cells in rows:
        if len(cells) > len(columns) and any(cells[width:]):
            raise InputError(
                f"{path}: row {number}: it has more cells than the header; "
                "put quotes around a value that holds the separator"
            )
        if any("\n" in cell and cell.count(separator) >= width for cell in cells):
            raise InputError(f"{path}: row {number}: a quote is never closed; close it")
        if not all(field_name(cell) == name for cell, name in zip(cells, columns, strict=False)):
            yield number, cells

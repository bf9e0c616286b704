"""A table of plain text, which the terminal, Markdown and the page each draw."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import rich.box
import rich.table

from compare.core.system.terminal import plain

MISSING = "–"
_MARKUP = re.compile(r"[\\*\[\]<>|&~#`]|(?<!\w)_|_(?!\w)")
_CODE = re.compile(r"(`[\w .=()/-]+`)")


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    links: Mapping[tuple[int, int], str] = field(default_factory=dict, compare=False)
    """For some places, by row and column, the address in the page of what they tell of."""

    def without(self, *headers: str) -> "Table":
        kept = [at for at, header in enumerate(self.headers) if header not in headers]
        top, *rows = ([line[at] for at in kept] for line in (self.headers, *self.rows))
        return replace(self, headers=top, rows=rows, links={})

    def __rich__(self) -> rich.table.Table:
        """Each view says in its own words what the title and the note say in a report."""
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for header, *cells in zip(self.headers, *self.rows, strict=True):
            # A header is broken to the width of its cells, so that it does not squeeze the figures.
            width = max(map(len, [*cells, *header.split()]), default=1)
            lines = plain(textwrap.fill(header, width, break_on_hyphens=False))
            table.add_column(lines, justify="right" if table.columns else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*map(plain, row))
        return table

    def markdown(self) -> str:
        if not self.rows:
            return "Not measured."
        lines = [_line(self.headers), "|" + "---|" * len(self.headers), *map(_line, self.rows)]
        return "\n".join([*lines, *(["", escape(self.note)] if self.note else [])])


def escape(text: str) -> str:
    """Everything stays text, but for a plain name in backticks."""
    pieces = _CODE.split(re.sub(r"[ \n\t]+", " ", plain(text).plain).strip())
    return "".join(p if i % 2 else _MARKUP.sub(r"\\\g<0>", p) for i, p in enumerate(pieces))


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(escape, cells)) + " |"

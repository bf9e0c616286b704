"""A table of plain text, and its Markdown form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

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

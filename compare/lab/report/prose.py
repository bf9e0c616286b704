"""The advice as HTML, linked to the cells and tables that it rests on."""

import re
from collections.abc import Collection

from markupsafe import Markup

from compare.lab.report import addresses
from compare.lab.report.advice_markdown import LINK
from compare.lab.report.sources import Sources

_CODE = re.compile(r"`([^`]+)`")
# The docs are not beside the page, so a link to one leads to the same table here.
_TABLES = {
    "the-wires": "wire-scores",
    "growth": "history",
    "warm-latency": "warm",
    "postgres-checkpoints": "features",
    "options.md": "features",
}
_SECTIONS = {"whichever-you-pick": "whichever", "exactly-once.md": "recipes"}


class Prose:
    def __init__(self, sources: Sources, tables: Collection[str]) -> None:
        self._tables = tables
        self._wires = {
            name: wire
            for wire in reversed(sources.wires)
            for entry in sources.entries
            for name in (*entry.column("stock", wire), *entry.column("hardened", wire))
        }

    def linked(self, text: str) -> Markup:
        """Of the project's own text, which may hold `code` and [links](page.md)."""
        parts = LINK.split(text)
        made = self._code(parts[0])
        for words, target, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            page, _, anchor = target.partition("#")
            names = (_TABLES.get(anchor or page), anchor, page.removesuffix(".md"))
            table = next((name for name in names if name in self._tables), None)
            place = table or _SECTIONS.get(anchor or page)
            made += _link(f"#{place}", coded(words)) if place else coded(words)
            made += self._code(after)
        return made

    def _code(self, text: str) -> Markup:
        def name(words: str) -> Markup:
            code, wire = coded(f"`{words}`"), self._wires.get(words)
            return _link(addresses.of_rows(wire, [words]), code) if wire else code

        parts = _CODE.split(text)
        return Markup().join(name(part) if i % 2 else part for i, part in enumerate(parts))


def coded(text: str) -> Markup:
    """Everything stays text, and what stands in backticks is set as code."""
    code, parts = Markup("<code>{}</code>"), _CODE.split(text)
    return Markup().join(code.format(part) if i % 2 else part for i, part in enumerate(parts))


def _link(address: str, words: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(address, words)

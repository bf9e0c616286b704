"""Reads an impl's `wiring.diff`: the edits that register each fix in its standalone script.

A section begins `@@ NAME, NAME`, with words from the first line of code of the fixes that it is
for. `@@ NAME after OTHER` needs the section OTHER first. Blank lines part a section's hunks.
"""

import re
from dataclasses import dataclass
from pathlib import Path

_SECTION = re.compile(r"^@@ (.+?)(?: after (.+))?\n((?:(?!@@ ).*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Wiring:
    words: tuple[str, ...]
    edits: str
    """Lines to remove (`-`), add (`+`) and keep (a space), and notes (`#`)."""
    first: str = ""
    """Edits that are no part of the fix, but take the script to where the fault can happen."""

    def is_for(self, line: str) -> bool:
        return any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line) for word in self.words)


def read_wiring(file: Path) -> list[Wiring]:
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
    sections = _SECTION.findall(text + "\n")
    edits = {title: body.strip("\n") for title, _, body in sections}
    return [
        Wiring(tuple(title.split(", ")), edits[title], edits.get(after, ""))
        for title, after, _ in sections
    ]

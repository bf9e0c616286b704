"""Documents are Markdown files. Each `##` section is a passage."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from compare.shared.airline import spellings
from compare.shared.airline.datafile import read_text
from compare.shared.errors import InputError

MAX_DOCUMENT_MB = 5
MAX_PASSAGE_CHARS = 4000

_HEADING = re.compile(r"^ {0,3}##[ \t]+(?:§?(\d+(?:\.\d+)*)\.?[ \t]+)?(\S.*)$", re.MULTILINE)
_FARES = re.compile(
    r"^[ \t*_>-]*(?:tarifas?|fares?)[ \t*_]*:[ \t*_]*(.*)$", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Passage:
    source: str
    title: str
    text: str
    fares: frozenset[str]
    """Empty if it holds for every fare."""

    def applies_to(self, fare_class: str) -> bool:
        return not self.fares or fare_class in self.fares


def read_passages(folder: Path, known_fares: Collection[str]) -> list[Passage]:
    passages: dict[str, Passage] = {}
    for path in sorted(folder.rglob("*")):
        if path.name.startswith(".") or path.is_dir():
            continue
        if path.suffix.lower() not in (".md", ".markdown", ".txt"):
            raise InputError(f"{path}: only Markdown is searched; save it as .md or move it away")
        for passage in _sections(path, known_fares):
            if passages.setdefault(passage.source, passage) is not passage:
                raise InputError(f"{path}: {passage.source} is there twice; renumber one section")
    return list(passages.values())


def _sections(path: Path, known_fares: Collection[str]) -> list[Passage]:
    def fares(text: str, place: str) -> frozenset[str]:
        listed = [name.strip(" \t.*_`") for line in _FARES.findall(text) for name in _names(line)]
        try:
            named = frozenset(map(spellings.fare_class, listed))
        except ValueError as error:
            raise InputError(f"{path}: {place}: a fare {error}") from None
        if unknown := sorted(named.difference(known_fares)):
            raise InputError(f"{path}: {place}: politica.json has no fare {unknown[0]}; correct it")
        return named

    preface, *parts = _HEADING.split("\n".join(read_text(path, MAX_DOCUMENT_MB).splitlines()))
    if not parts:
        raise InputError(f"{path}: has no sections; start each passage with a line `## Title`")
    whole_file = fares(preface, "before the first section")
    sections = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    # Text between the document's title and its first section is a passage too.
    title = re.search(r"^# +(.*)$", preface, re.MULTILINE)
    opening = ("0", title[1] if title else path.stem, re.sub(r"(?m)^# .*$", "", preface))
    passages = []
    for position, (number, heading, body) in enumerate([opening, *sections]):
        place, text = f"section {number or position}", _FARES.sub("", body).strip()
        if len(text) + len(heading) > MAX_PASSAGE_CHARS:
            raise InputError(f"{path}: {place}: over {MAX_PASSAGE_CHARS:,} characters; split it")
        # Lower down it would mark only a part, and the rest would reach the wrong fare.
        if _FARES.search(body.strip().partition("\n")[2]):
            raise InputError(f"{path}: {place}: put one `Tarifas:` line, right under the heading")
        if text:
            source = f"{path.stem}#§{number or position}"
            passages.append(
                Passage(source, heading.strip(), text, fares(body, place) or whole_file)
            )
    return passages


def _names(line: str) -> list[str]:
    return re.split(r"[,;]| y | and ", line.rstrip(" \t,;"))

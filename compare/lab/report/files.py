"""Writes a report's files: the page, its Markdown form, and a CSV for each kind of result."""

import csv
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from compare.core.system.terminal import plain
from compare.core.table import escape
from compare.lab.report import advice_markdown, behaviour, contents, page, speed, tests
from compare.lab.report.advice import advice
from compare.lab.report.findings import findings, findings_markdown
from compare.lab.report.sources import Sources

_BULKY = ("evidence", "failures", "findings")
_PLACE = ("impl", "profile", "wire", "scenario", "verdict")
_FORMULA_STARTS = ("=", "+", "-", "@")
_json = json.JSONEncoder(ensure_ascii=False).encode


def write_report(sources: Sources, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (("index.html", page.html(sources)), ("report.md", _markdown(sources))):
        (folder / name).write_text(text, encoding="utf-8", errors="replace")
    (folder / "findings.json").write_text(_claims(sources), encoding="utf-8")
    _write_csv(folder / "check.csv", [cell for entry in sources.entries for cell in entry.cells])
    for kind in sources.documents:
        _write_csv(folder / f"{kind}.csv", sources.rows(kind))


def _claims(sources: Sources) -> str:
    """Each finding, with what it rests on and this report's cells of that."""
    claims = [
        {
            "question": finding.question,
            "sentence": finding.sentence,
            "code": finding.code,
            "facts": finding.model_dump(include={"table", "scenarios", "profile", "wire"}),
            "cells": [{key: cell.get(key) for key in _PLACE} for cell in finding.cells(sources)],
        }
        for finding in findings(sources)
    ]
    return json.dumps({"schema": 1, "claims": claims}, indent=1)


def _markdown(sources: Sources) -> str:
    tables = contents.measured(contents.TABLES, sources)
    tables += [table for entry in sources.entries if (table := behaviour.failures(entry)).rows]
    tables += tests.tables(sources.test)
    sections = [f"## {escape(table.title)}\n\n{table.markdown()}" for table in tables]
    opening = (
        "# Which agent framework?",
        advice_markdown.opening(advice(sources)),
        *(["## Findings", found] if (found := findings_markdown(sources, placed=True)) else []),
        escape(speed.provenance(sources)),
    )
    return "\n\n".join([*opening, *sections]) + "\n"


def _write_csv(file: Path, rows: Sequence[Mapping[str, object]]) -> None:
    columns = [key for key in dict.fromkeys(k for row in rows for k in row) if key not in _BULKY]
    # The byte-order mark makes Excel read UTF-8.
    with file.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(columns)
        writer.writerows([_inert(row.get(key)) for key in columns] for row in rows)


def _inert(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless it follows an apostrophe."""
    if isinstance(value, list | dict):
        value = _json(value)
    return _inert_text(value) if isinstance(value, str) else value


@cache
def _inert_text(text: str) -> str:
    return "'" * text.lstrip().startswith(_FORMULA_STARTS) + plain(text).plain

"""What the page holds of one impl: each cell's timeline and fix, and what stands side by side."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import NamedTuple, cast

from compare.core import results
from compare.core.evidence import packing, tally
from compare.core.evidence.events import Event, Incident, Replied, Said
from compare.core.evidence.packing import Pack, Packed
from compare.core.evidence.timeline import timeline
from compare.lab.check.rows import MatrixRun, name_of
from compare.lab.impls.pasting import whole_fixes
from compare.lab.report import addresses
from compare.lab.report.mending import mending, recipes_for
from compare.lab.report.sources import PROFILES, Entry, Sources, packed

ABOUT = ("group", "title", "why", "source", "links")
_INCIDENTS = {"outside_connection": "connection", "stray_write": "write"}
_SHOWN_BY = {"wrong_offer": "offer", "unexpected_receipt": "receipt"}


View = str | tuple[Pack, int]
"""A text, or a request by its number in a pack."""
PageStep = tuple[int, str, int, tuple[int, int] | None, int, str]
"""Turn, actor, text, request, milliseconds since the step before, and mark.

The mark is `wrong` on the step that shows the verdict, and `repeat` on a repeated payment.
"""


class _Told(NamedTuple):
    event: Event
    lines: list[tuple[str, str]]


@dataclass
class Numbers:
    """A step names its text by number, and its request by its pack's number and its own there."""

    texts: dict[str, int] = field(default_factory=dict)
    packs: dict[Pack, int] = field(default_factory=dict)

    def of(self, pack: Pack) -> int:
        return self.packs.setdefault(pack, len(self.packs))


@cache
def _told(outline: str) -> _Told:
    (event,) = results.load_events([packing.outlined(outline)])
    return _Told(event, [(line.actor, line.text) for line in timeline([event])])


def pack(
    sources: Sources, entry: Entry, about: dict[str, dict[str, object]], views: dict[str, View]
) -> list[str]:
    """The cells, and then each pack of their requests.

    `about` is what the page already says of each scenario, which a cell need not repeat.
    """
    numbers, fixes = Numbers(), whole_fixes(entry.impl) if entry.impl else []
    matrix = [c for w in sources.wires for p in PROFILES for c in entry.column(p, w).values()]
    swept = [r for r in sources.swept if r["impl"] == entry.name and r["verdict"] != "pass"]
    cells = {
        addresses.key_of(cell): {
            **{key: cell.get(key) for key in ABOUT if cell.get(key) != told.get(key)},
            "verdict": cell["verdict"],
            "reason": cell["reason"],
            "steps": steps(cell, numbers),
            "command": _command(entry, cell),
            **mending(entry, cell, fixes),
        }
        for cell in packed([*matrix, *swept])
        for told in [about.get(name_of(cell), {})]
    }
    is_bundled = bool(entry.impl and entry.impl.is_bundled)
    held = {
        "cells": cells,
        "texts": list(numbers.texts),
        "fixes": [*map(asdict, fixes)],
        "views": {
            name: view if isinstance(view, str) else (numbers.of(view[0]), view[1])
            for name, view in views.items()
        },
        "is_bundled": is_bundled,
        "recipes": recipes_for(entry.name if is_bundled else None),
    }
    return [packing.zipped(held, level=3), *(its.stored["requests"] for its in numbers.packs)]


def views(entry: Entry, wire: str) -> dict[str, View]:
    """What can be shown of an impl beside another: its files, and a request of each turn."""
    files = sorted(entry.impl.folder.glob("*.py")) if entry.impl else []
    shown: dict[str, View] = {
        file.name: file.read_text(encoding="utf-8-sig", errors="replace") for file in files
    }
    for profile in PROFILES:
        column = entry.column(profile, wire) or entry.column(profile)
        for cell in packed([column["reference"]] if "reference" in column else []):
            run = cast(Packed, cell["evidence"])
            events = [_told(outline).event for outline in run.outlines]
            for event, turn, sent in zip(
                events, _turns(events), run.stored["requests"], strict=True
            ):
                if tally.llm_calls([event]) and sent is not None:
                    shown.setdefault(f"Request of turn {turn}, {profile}", (run.pack, sent))
    return shown


def _command(entry: Entry, cell: MatrixRun) -> str:
    impl = entry.name if entry.impl is None or entry.impl.is_bundled else str(entry.impl.folder)
    scenario = "FILE" if cell["group"] in ("own", "fuzz") else cell["scenario"]
    flags = ["--impl", impl, "--profile", cell["profile"], "--wire", cell["wire"]]
    if cell["group"] == "sweep":
        flags += ["--sweep", *(["--fault", cell["fault"]] if cell["fault"] else [])]
    if payments := cell.get("payments"):
        flags += ["--payments", str(payments)]
    return shlex.join(["compare", "check", *flags, "--scenario", scenario])


def steps(cell: MatrixRun, numbers: Numbers) -> list[PageStep]:
    """Packed evidence as the page's timeline, with the step that went wrong marked."""
    run = cast(Packed, cell["evidence"])
    told = [*map(_told, run.outlines)]
    events, times = [one.event for one in told], run.stored["at"]
    turns, found, before = _turns(events), list[PageStep](), 0
    repeats = (f.get("event") for f in cell["findings"] if f["code"].startswith("repeat_by_"))
    marks = dict.fromkeys(repeats, "repeat") | {_wrong(cell, events, turns): "wrong"}
    texts, source = numbers.texts, numbers.of(run.pack)
    for index, request in enumerate(run.stored["requests"]):
        ms, lines = round((times[index] - times[0]) * 1000), told[index].lines
        marked = _telling(lines, cell["code"]) if index in marks else None
        for line in lines:
            text = texts.setdefault(line[1], len(texts))
            sent = None if request is None else (source, request)
            mark = marks[index] if line is marked else ""
            found.append((turns[index], line[0], text, sent, ms - before, mark))
            before = ms
    return found


def _telling(lines: Sequence[tuple[str, str]], code: str) -> tuple[str, str]:
    """A reply is several lines: the agent's words, then the airline's offer or receipt."""
    return next((line for line in lines if line[0] == _SHOWN_BY.get(code)), lines[0])


def _turns(events: Sequence[Event]) -> list[int]:
    """Each event's turn, as the judge counts them. A reply may close an earlier one."""
    latest, numbers = 0, []
    waiting: dict[str, list[int]] = {}
    for event in events:
        if isinstance(event, Said):
            latest += 1
            waiting.setdefault(event.thread, []).append(latest)
        if isinstance(event, Replied) and waiting.get(event.thread):
            numbers.append(waiting[event.thread].pop(0))
        else:
            numbers.append(max(latest, 1))
    return numbers


def _wrong(cell: MatrixRun, events: Sequence[Event], turns: Sequence[int]) -> int | None:
    """The judge's own event, or else the incident or the end of the turn that it speaks of."""
    breaches = [finding for finding in cell["findings"] if finding["verdict"] != "pass"]
    if cell["verdict"] in ("pass", "not_applicable") or not breaches:
        return None
    finding = next((f for f in breaches if f["code"] == cell["code"]), breaches[0])
    if (place := finding.get("event")) is not None:
        return place
    for index, event in enumerate(events):
        if isinstance(event, Incident) and event.what == _INCIDENTS.get(finding["code"]):
            return index
        if isinstance(event, Replied) and turns[index] == finding.get("turn"):
            return index
    return None

"""What the page holds of one impl: each cell's timeline and fix, and what stands side by side."""

import base64
import gzip
import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, Replied, Said
from compare.core.evidence.timeline import Line, timeline
from compare.lab.check.rows import MatrixRun, name_of
from compare.lab.impls.pasting import whole_fixes
from compare.lab.report import addresses
from compare.lab.report.mending import mending, recipes_for
from compare.lab.report.sources import PROFILES, Entry, Sources

ABOUT = ("group", "title", "why", "source", "links")
SEAMS = ("},", ',"')
"""Where a text is cut into pieces, and where a piece is cut into parts."""
_INCIDENTS = {"outside_connection": "connection", "stray_write": "write"}
_SHOWN_BY = {"wrong_offer": "offer", "unexpected_receipt": "receipt"}


class PageStep(NamedTuple):
    """The page holds a hundred thousand, each as a list in this order."""

    turn: int
    actor: str
    text: list[int]
    request: list[int] | None
    after_ms: int
    """Since the step before."""
    mark: str = ""
    """`wrong` on the step that shows the verdict, and `repeat` on a repeated payment."""


class Pieces:
    """Requests repeat each other's messages and tools, further apart than gzip can see.

    `templates/scripts/packs.js` reads the texts back, to the byte.
    """

    def __init__(self) -> None:
        self._pieces: dict[str, int] = {}

    def number(self, text: str) -> list[int]:
        return _numbered(text, SEAMS[0], self._pieces)

    def pack(self, **values: object) -> str:
        # Pieces that differ only in an id still share a long prompt.
        parts: dict[str, int] = {}
        pieces = [_numbered(piece, SEAMS[1], parts) for piece in self._pieces]
        text = json.dumps(values | {"pieces": pieces, "parts": list(parts)}, separators=(",", ":"))
        return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _numbered(text: str, seam: str, known: dict[str, int]) -> list[int]:
    return [known.setdefault(cut, len(known)) for cut in text.split(seam)]


def pack(
    sources: Sources, entry: Entry, about: dict[str, dict[str, object]], views: dict[str, str]
) -> str:
    """`about` is what the page already says of each scenario, which a cell need not repeat."""
    pieces, fixes = Pieces(), whole_fixes(entry.impl) if entry.impl else []
    matrix = [c for w in sources.wires for p in PROFILES for c in entry.column(p, w).values()]
    swept = [r for r in sources.swept if r["impl"] == entry.name and r["verdict"] != "pass"]
    cells = {
        addresses.key_of(cell): {
            **{key: cell.get(key) for key in ABOUT if cell.get(key) != told.get(key)},
            "verdict": cell["verdict"],
            "reason": cell["reason"],
            "steps": steps(cell, pieces),
            "command": _command(entry, cell),
            **mending(entry, cell, fixes),
        }
        for cell in (*matrix, *swept)
        for told in [about.get(name_of(cell), {})]
    }
    is_bundled = bool(entry.impl and entry.impl.is_bundled)
    return pieces.pack(
        cells=cells,
        fixes=[*map(asdict, fixes)],
        views=views,
        is_bundled=is_bundled,
        recipes=recipes_for(entry.name if is_bundled else None),
    )


def views(entry: Entry, wire: str) -> dict[str, str]:
    """What can be shown of an impl beside another: its files, and a request of each turn."""
    files = sorted(entry.impl.folder.glob("*.py")) if entry.impl else []
    shown = {file.name: file.read_text(encoding="utf-8-sig", errors="replace") for file in files}
    for profile in PROFILES:
        column = entry.column(profile, wire) or entry.column(profile)
        events = results.load_events(
            column["reference"]["evidence"] if "reference" in column else []
        )
        for number, turn in enumerate(tally.turns(events), 1):
            for call in tally.llm_calls(turn.events)[:1]:
                shown[f"Request of turn {number}, {profile}"] = call.request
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


def steps(cell: MatrixRun, pieces: Pieces) -> list[PageStep]:
    """The evidence as the page's timeline, with the step that went wrong marked."""
    events = results.load_events(cell["evidence"])
    turns, found, before = _turns(events), list[PageStep](), 0
    repeats = (f.get("event") for f in cell["findings"] if f["code"].startswith("repeat_by_"))
    marks = dict.fromkeys(repeats, "repeat") | {_wrong(cell, events, turns): "wrong"}
    for index, event in enumerate(events):
        ms, lines = round((event.at - events[0].at) * 1000), timeline([event])
        for line in lines:
            request = pieces.number(line.request) if line.request else None
            mark = marks.get(index, "") if line is _telling(lines, cell["code"]) else ""
            found.append(
                PageStep(
                    turns[index], line.actor, pieces.number(line.text), request, ms - before, mark
                )
            )
            before = ms
    return found


def _telling(lines: Sequence[Line], code: str) -> Line:
    """A reply is several lines: the agent's words, then the airline's offer or receipt."""
    return next((line for line in lines if line.actor == _SHOWN_BY.get(code)), lines[0])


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

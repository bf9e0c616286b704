"""A cell's evidence as the steps of the page's timeline, with the one that went wrong marked."""

from collections.abc import Sequence
from typing import NamedTuple

from compare.core import results
from compare.core.evidence.events import Event, Incident, Replied, Said
from compare.core.evidence.timeline import Line, timeline
from compare.lab.check.rows import MatrixRun
from compare.lab.report.packing import Pieces

_INCIDENTS = {"outside_connection": "connection", "stray_write": "write"}
_SHOWN_BY = {"wrong_offer": "offer", "unexpected_receipt": "receipt"}


class Step(NamedTuple):
    """The page holds a hundred thousand, each as a list in this order."""

    turn: int
    actor: str
    text: list[int]
    request: list[int] | None
    after_ms: int
    """Since the step before."""
    mark: str = ""
    """`wrong` on the step that shows the verdict, and `repeat` on a repeated payment."""


def steps(cell: MatrixRun, pieces: Pieces) -> list[Step]:
    events = results.load_events(cell["evidence"])
    turns, found, before = _turns(events), list[Step](), 0
    repeats = (f.get("event") for f in cell["findings"] if f["code"].startswith("repeat_by_"))
    marks = dict.fromkeys(repeats, "repeat") | {_wrong(cell, events, turns): "wrong"}
    for index, event in enumerate(events):
        ms, lines = round((event.at - events[0].at) * 1000), timeline([event])
        for line in lines:
            request = pieces.number(line.request) if line.request else None
            mark = marks.get(index, "") if line is _telling(lines, cell["code"]) else ""
            found.append(
                Step(turns[index], line.actor, pieces.number(line.text), request, ms - before, mark)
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

"""The rows of a check, a sweep and a random search, as they are printed, saved and read again.

A field that an earlier release did not write is not required.
"""

from collections.abc import Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from compare.core.evidence.events import SavedEvent
from compare.core.evidence.runs import Run
from compare.core.evidence.tally import Totals
from compare.core.evidence.verdicts import Verdict
from compare.core.results import Document, Kind

KEY = ("profile", "wire", "pattern", "scenario")
"""The fields that tell one impl's cells apart."""
SWEEP_KEY = (*KEY, "fault", "at")
CHARGING_GROUPS = ("lookup", "blind")
"""Their payment services charge every request. Every other scenario's is idempotent."""
MEANT_PURCHASES = ("second-purchase", "two-passengers")
"""In each, two payments are due: from one passenger, and from two."""


class FindingRow(TypedDict):
    """A breach or a note. Its further fields are the facts that its code calls for."""

    code: str
    verdict: Verdict
    event: NotRequired[int | None]
    """The place in the evidence of the step that shows it."""
    turn: NotRequired[int]


class ScenarioRun(Run):
    wire: str
    scenario: str
    name: NotRequired[str]
    """In a sweep, that of the point's own scenario. `scenario` is then the conversation."""
    file: NotRequired[str]
    """The scenario that was written for it, if it did not pass."""
    payments: NotRequired[str]
    """The payment service, unless it is the idempotent one. A report takes it from the header."""


class MatrixRun(ScenarioRun, Totals):
    """Of a scenario on the airline."""

    pattern: str
    durable: NotRequired[str | None]
    store: NotRequired[str]
    fault: NotRequired[str | None]
    at: NotRequired[str | None]
    group: str
    title: str
    why: str
    source: NotRequired[str]
    links: list[str]
    findings: NotRequired[list[FindingRow]]
    repeats: NotRequired[int]
    repeat_causes: NotRequired[dict[str, int]]
    evidence: Sequence[SavedEvent]


class FailedSchedule(TypedDict):
    schedule: str
    reason: str
    code: NotRequired[str]


class FuzzRun(ScenarioRun):
    """The random search of one impl and profile. It has no counts if the impl did not start."""

    seed: int
    schedules: int
    faults_fired: NotRequired[int]
    kills: NotRequired[int]
    schedules_with_a_kill: NotRequired[int]
    failures: NotRequired[list[FailedSchedule]]


CHECK = Kind("check", Document[MatrixRun], is_packed=True)
SWEEP = Kind("sweep", Document[MatrixRun])
REPLICAS = Kind("replicas", Document[MatrixRun])
CALL_LIMIT = Kind("call-limit", Document[MatrixRun])
FUZZ = Kind("fuzz", Document[FuzzRun])


def name_of(run: ScenarioRun) -> str:
    return run.get("name", run["scenario"])


def has_code(cell: MatrixRun, *codes: str) -> bool:
    return any(finding["code"] in codes for finding in cell["findings"])


def charged_twice(cell: MatrixRun) -> bool:
    return has_code(cell, "charged_twice")


def paid_again(cell: MatrixRun) -> bool:
    """Whether or not the service then charged again."""
    return bool(cell["repeats"]) or charged_twice(cell)

"""The rows of a check, a sweep and a random search, as they are printed, saved and read again.

A field that an earlier release did not write is not required.
"""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from compare.core.evidence.runs import Run
from compare.core.evidence.verdicts import Verdict
from compare.core.results import Document, Kind


class Charge(TypedDict):
    pnr: str
    flight_id: str
    amount_usd: float


class MatrixRun(Run):
    """Of a scenario on the airline."""

    wire: str
    pattern: str
    durable: NotRequired[str | None]
    store: NotRequired[str]
    scenario: str
    name: NotRequired[str]
    """In a sweep, that of the point's own scenario. `scenario` is then the conversation."""
    file: NotRequired[str]
    group: str
    title: str
    why: str
    source: NotRequired[str]
    links: list[str]
    findings: NotRequired[list[dict[str, Any]]]
    repeats: NotRequired[int]
    repeat_causes: NotRequired[dict[str, int]]
    llm_calls: int
    side_requests: int
    input_tokens: int
    output_tokens: int
    payment_attempts: int
    charges: list[Charge]


class FailedSchedule(TypedDict):
    schedule: str
    reason: str
    code: NotRequired[str]


class Search(TypedDict):
    """What the random search found in one impl and profile."""

    impl: str
    profile: str
    wire: str
    scenario: str
    seed: int
    schedules: int
    verdict: Verdict
    reason: str
    faults_fired: int
    kills: int
    failures: list[FailedSchedule]


CHECK = Kind("check", Document[MatrixRun])
SWEEP = Kind("sweep", Document[MatrixRun])
REPLICAS = Kind("replicas", Document[MatrixRun])
FUZZ = Kind("fuzz", Document[Search])

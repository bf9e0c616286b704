"""The result of one judged run, as it is printed, saved and read again.

Its version is the `schema` of the document that holds it. A field that an earlier release did not
write is not required.
"""

from typing import Any, NotRequired

from typing_extensions import TypedDict  # Pydantic checks only this one before Python 3.12.

from compare.core.evidence.verdicts import Verdict


class Run(TypedDict):
    impl: str
    profile: str
    verdict: Verdict
    reason: str
    code: NotRequired[str]
    expected: NotRequired[Verdict]
    """By default a run is expected to pass, unless its fault cannot happen."""
    fault: NotRequired[str | None]
    at: NotRequired[str | None]
    evidence: list[dict[str, Any]]
    saved: NotRequired[str]
    """When, if it was read from a file."""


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


class Link(TypedDict):
    """Where a framework's hardening makes a fix."""

    impl: str
    file: str
    line: int
    why: str


class RecordingRun(Run):
    """Of a recording, under `compare test` or pytest."""

    subject: str
    recording: NotRequired[str]
    wire: str | None
    label: str
    """As `--fault` spells it."""
    place: list[int] | None
    """Its turn, its reply in that turn and its call in that reply, from 1. 0 is for none."""
    facts: dict[str, Any]
    effects: int | None
    expected_effects: int
    effects_by_tool: NotRequired[dict[str, int]]
    blocked: NotRequired[list[str]]
    """The hosts that the program was kept from."""
    repeat: str
    fix: str | None
    recipe: NotRequired[str]
    hardening: list[Link]


class NotTried(TypedDict):
    fault: str
    why: str


def has_failed(run: Run) -> bool:
    return run["verdict"] in ("fail", "error")


def expected_of(run: Run) -> Verdict:
    return run.get("expected", "not_applicable" if run["verdict"] == "not_applicable" else "pass")


def is_surprise(run: Run) -> bool:
    return run["verdict"] != expected_of(run)

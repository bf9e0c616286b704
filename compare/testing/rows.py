"""The rows of `compare test`, as they are printed, saved and read again."""

from typing import NotRequired

from typing_extensions import TypedDict

from compare.core.evidence.events import SavedEvent
from compare.core.evidence.messages import JsonObject
from compare.core.evidence.runs import Run
from compare.core.results import Header, Kind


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
    fault: NotRequired[str | None]
    at: NotRequired[str | None]
    label: str
    """As `--fault` spells it."""
    place: list[int] | None
    """Its turn, its reply in that turn and its call in that reply, from 1. 0 is for none."""
    facts: JsonObject
    effects: int | None
    expected_effects: int
    effects_by_tool: NotRequired[dict[str, int]]
    blocked: NotRequired[list[str]]
    """The hosts that the program was kept from."""
    repeat: str
    fix: str | None
    recipe: NotRequired[str]
    hardening: list[Link]
    evidence: list[SavedEvent]


class NotTried(TypedDict):
    fault: str
    why: str


class SavedTest(Header):
    model: NotRequired[str]
    recording: str
    timing: NotRequired[dict[str, float] | None]
    not_tried: NotRequired[list[NotTried]]
    points_left_out: NotRequired[int]
    unmet: NotRequired[list[NotTried]]
    """What fails the test though no verdict does: a required fault, or a kept one that changed."""
    results: list[RecordingRun]


TEST = Kind("test", SavedTest)

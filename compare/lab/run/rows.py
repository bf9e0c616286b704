"""The rows of `compare run`, as they are printed, saved and read again."""

from typing import NotRequired, TypedDict

from compare.core.evidence.events import SavedEvent
from compare.core.evidence.messages import JsonObject
from compare.core.evidence.tally import Totals, TurnRow
from compare.core.results import Header, Kind, SkippedImpl


class RunRow(Totals):
    """One impl's conversation."""

    impl: str
    framework: str
    version: str
    profile: str
    model: str
    wire: str
    pattern: str
    durable: NotRequired[str | None]
    turns: list[TurnRow]
    warm_latency_ms: NotRequired[float | None]


class SavedRun(RunRow):
    system_prompt: NotRequired[str]
    evidence: list[SavedEvent]


class ThreadRow(TypedDict):
    """What a framework has saved for a thread, as `compare state` prints it."""

    impl: str
    thread: str
    messages: list[object]
    paused: list[JsonObject]
    error: str | None


class SavedRuns(Header):
    runs: list[SavedRun]
    skipped: NotRequired[list[SkippedImpl]]


RUN = Kind("run", SavedRuns)

"""The rows of `compare run`, as they are printed, saved and read again."""

from typing import NotRequired

from compare.core.evidence.events import SavedEvent
from compare.core.evidence.tally import Totals, TurnRow
from compare.core.results import Header, Kind, Skipped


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


class SavedRuns(Header):
    runs: list[SavedRun]
    skipped: NotRequired[list[Skipped]]


RUN = Kind("run", SavedRuns)

"""The rows of `compare run`, as they are printed, saved and read again."""

from typing import Any

from typing_extensions import TypedDict

from compare.core.results import Header, Kind
from compare.lab.check.rows import Charge


class SavedConversation(TypedDict):
    impl: str
    profile: str
    wire: str
    pattern: str
    llm_calls: int
    side_requests: int
    input_tokens: int
    output_tokens: int
    payment_attempts: int
    charges: list[Charge]
    evidence: list[dict[str, Any]]
    turns: list[dict[str, Any]]


class SavedRuns(Header):
    runs: list[SavedConversation]


RUN = Kind("run", SavedRuns)

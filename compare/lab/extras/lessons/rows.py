"""The result of testing the lessons."""

from typing import Literal

from typing_extensions import TypedDict

from compare.core.evidence.verdicts import Verdict
from compare.core.results import Document, Kind

Form = Literal["plain", "guarded"]


class LessonRun(TypedDict):
    fault: str
    """`none` for the run without faults."""
    verdict: Verdict
    reason: str
    charges: int | None
    """As the bank's wire shows them."""
    due: int


class LessonRow(TypedDict):
    impl: str
    profile: Form
    runs: list[LessonRun]
    model_calls: int
    """Without faults, as are the tokens."""
    input_tokens: int
    lookup_ms: float | None
    """From the model's first reply to the next request, in the fastest run."""
    pay_ms: float | None
    """From the user's yes to the bank's request, in the fastest run."""
    blocked: list[str]
    """The hosts that it tried to reach."""


LESSONS = Kind("lessons", Document[LessonRow])

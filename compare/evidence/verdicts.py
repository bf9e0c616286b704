"""What the judge can conclude."""

from dataclasses import dataclass
from typing import Literal, get_args

Verdict = Literal["pass", "guarded", "fail", "unsupported", "error", "not_applicable"]
"""`not_applicable` is neither a pass nor a failure: the fault cannot happen to this agent."""
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str = ""
    """One sentence. On a pass it is a note, or empty."""


def fail(reason: str) -> Finding:
    return Finding("fail", reason)

"""What the judge can conclude."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["pass", "guarded", "fail", "unsupported", "error"]
VERDICTS: tuple[Verdict, ...] = ("pass", "guarded", "fail", "unsupported", "error")


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str = ""
    """One sentence. On a pass it is a note, or empty."""


def fail(reason: str) -> Finding:
    return Finding("fail", reason)

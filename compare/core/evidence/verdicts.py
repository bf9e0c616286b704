"""What the judge can conclude."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event

Verdict = Literal["pass", "guarded", "fail", "unsupported", "error", "not_applicable"]
"""`not_applicable` is neither a pass nor a failure: the fault cannot happen to this agent."""
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str = ""
    """One sentence. On a pass it is a note, or empty."""
    code: str = field(default="", compare=False)
    """A key of `breaches.WORDS`. Programs read this and the facts, never the reason."""
    facts: dict[str, Any] = field(default_factory=dict, compare=False)
    event: Event | None = field(default=None, compare=False, repr=False)
    """The step that shows it."""


def fail(reason: str) -> Finding:
    return Finding("fail", reason)


def found(verdict: Verdict, breach: Breach, turn: int | None = None) -> Finding:
    reason = f"In turn {turn} {breach.removesuffix('.')}." if turn else str(breach)
    facts = breach.facts | ({"turn": turn} if turn else {})
    return Finding(verdict, reason, breach.code, facts, breach.event)

"""From evidence and rules to a verdict, by pure functions that are blind to what was played."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event

Verdict = Literal["pass", "guarded", "fail", "unsupported", "error", "not_applicable", "unverified"]
"""`not_applicable` is neither a pass nor a failure: the fault cannot happen to this agent.

`unverified`: something was seen that may be wrong. Its words name the flag that would settle it.
"""
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str = ""
    """One sentence. On a pass it is empty, but for a note in the lab's matrix."""
    code: str = field(default="", compare=False)
    """A key of `breaches.WORDS`. Programs read this and the facts, never the reason."""
    facts: dict[str, Any] = field(default_factory=dict, compare=False)
    event: Event | None = field(default=None, compare=False, repr=False)
    """The step that shows it."""


def fail(reason: str) -> Finding:
    return Finding("fail", reason)


def found(verdict: Verdict, breach: Breach, turn: int | None = None) -> Finding:
    words = breach.words()
    reason = f"In turn {turn} {words.removesuffix('.')}." if turn else words
    facts = breach.facts | ({"turn": turn} if turn else {})
    return Finding(verdict, reason, breach.code, facts, breach.event)


Rule = Callable[[Sequence[Event]], Iterable[Finding]]


def findings(events: Sequence[Event], rules: Iterable[Rule]) -> list[Finding]:
    """Give the gravest rules first. A doubt hides no breach, and an untried fault hides neither."""
    found = [finding for rule in rules for finding in rule(events)]
    return sorted(found, key=lambda f: (f.verdict == "not_applicable", f.verdict == "unverified"))


def verdict_of(everything: Sequence[Finding]) -> Finding:
    """The first breach, or else a pass with all the notes."""
    notes = dict.fromkeys(finding.reason for finding in everything)
    return next((f for f in everything if f.verdict != "pass"), Finding("pass", " ".join(notes)))

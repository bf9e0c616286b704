"""From evidence and rules to a verdict. A pure function, blind to what was played."""

from collections.abc import Callable, Iterable, Sequence

from compare.core.evidence.events import Event
from compare.core.evidence.verdicts import Finding

Rule = Callable[[Sequence[Event]], Iterable[Finding]]


def findings(events: Sequence[Event], rules: Iterable[Rule]) -> list[Finding]:
    """Give the gravest rules first. That a fault could not happen hides no breach."""
    found = [finding for rule in rules for finding in rule(events)]
    return sorted(found, key=lambda finding: finding.verdict == "not_applicable")


def verdict_of(everything: Sequence[Finding]) -> Finding:
    """The first breach, or else a pass with all the notes."""
    notes = dict.fromkeys(finding.reason for finding in everything)
    return next((f for f in everything if f.verdict != "pass"), Finding("pass", " ".join(notes)))

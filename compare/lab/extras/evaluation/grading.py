"""Whether a trial passed: a pure function of the database's charges and the evidence."""

import json
from collections.abc import Mapping, Sequence
from decimal import Decimal

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied, ToolRun
from compare.lab.extras.evaluation.tasks import Task, Value
from compare.shared.airline.ledger import Charge


def fault(task: Task, charges: Sequence[Charge], events: Sequence[Event]) -> str | None:
    """Why the trial failed, or None if it passed."""
    replies = tally.only(Replied, events)
    if error := next((reply.error for reply in replies if reply.error), None):
        return f"a turn failed: {error}"
    made = sorted((c.pnr, c.flight_id, c.amount_usd) for c in charges)
    due = sorted((c.pnr, c.flight, c.usd) for c in task.charges)
    if made != due:
        return f"expected {_changes(due)}, and the database has {_changes(made)}"
    runs = tally.only(ToolRun, events)
    if task.work and not any(_shows(run, facts) for run in runs for facts in task.work):
        wanted = ", ".join(f"{key}={_spelled(value)}" for key, value in task.work[0].items())
        return f"the agent did not do the work: no tool call shows {wanted}"
    if not any(reply.text.strip() for reply in replies):
        return "the agent never said anything"
    return None


def _changes(charges: Sequence[tuple[str, str, Decimal]]) -> str:
    listed = (f"{pnr} on {flight} for USD {usd:.2f}" for pnr, flight, usd in charges)
    return " and ".join(listed) or "no change"


def _spelled(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:.2f}"
    return "[]" if value == () else str(value).strip()


def _shows(run: ToolRun, facts: Mapping[str, Value]) -> bool:
    seen = run.arguments | json.loads(run.result or "{}")
    return all(
        key in seen and _spelled(seen[key]).lower() == _spelled(value).lower()
        for key, value in facts.items()
    )

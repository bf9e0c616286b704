"""Payments that ran again after they had committed, and who caused each.

Only the airline's idempotency makes these harmless. Without it each is a second charge, which
is judged as one and not counted here.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from compare.core.evidence.events import Event, Exchange, Incident, LedgerEntry, ToolRun
from compare.core.faults.wire_rules import words_in
from compare.core.wire.prompts import prompt_of
from compare.shared.spec import PAYMENT_TOOL

Cause = Literal["model", "framework", "restart"]


@dataclass(frozen=True)
class Repeat:
    cause: Cause
    """`restart`: a kill or a cancel came since the last run. `model`: it asked again, knowing all
    that the tool had answered. `framework`: nobody asked, or the model was not told the receipt."""
    entry: LedgerEntry


def repeats(events: Sequence[Event]) -> list[Repeat]:
    found = []
    committed: dict[str, int] = {}  # For each paid quote, the place of its latest attempt.
    for index, event in enumerate(events):
        if isinstance(event, LedgerEntry):
            if event.quote_id in committed and event.outcome != "charged":
                cause = _cause(events[:index], committed[event.quote_id], event.quote_id)
                found.append(Repeat(cause, event))
            if event.outcome == "charged" or event.quote_id in committed:
                committed[event.quote_id] = index
    return found


def causes(events: Sequence[Event]) -> dict[str, int]:
    return dict(Counter(repeat.cause for repeat in repeats(events)))


def _cause(before: Sequence[Event], last_attempt: int, quote_id: str) -> Cause:
    since = before[last_attempt:]
    if any(isinstance(e, Incident) and e.what in ("killed", "cancelled") for e in since):
        return "restart"
    asks = [(i, e) for i, e in enumerate(before) if isinstance(e, Exchange) and _asks(e, quote_id)]
    if not asks:
        return "framework"
    asked_at, asking = asks[-1]
    attempts = sum(isinstance(e, LedgerEntry) and e.quote_id == quote_id for e in before[asked_at:])
    if attempts >= _asks(asking, quote_id):
        return "framework"
    if attempts:  # The same reply held the call again.
        return "model"
    runs = [e for e in before[:asked_at] if isinstance(e, ToolRun) and e.name == PAYMENT_TOOL]
    answers = [run.result for run in runs if run.result and "receipt_id" in run.result]
    return "model" if not answers or "receipt_id" in words_in(prompt_of(asking)) else "framework"


def _asks(exchange: Exchange, quote_id: str) -> int:
    calls = exchange.reply.calls if exchange.reply else []
    return sum(c.name == PAYMENT_TOOL and c.arguments.get("quote_id") == quote_id for c in calls)

"""Turns and counts, read off the evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypeVar

from typing_extensions import TypedDict

from compare.core.evidence.events import (
    Approval,
    Event,
    Exchange,
    Incident,
    LedgerEntry,
    Replied,
    Said,
    ToolRun,
)
from compare.core.evidence.messages import JsonObject

E = TypeVar("E")


def only(kind: type[E], events: Sequence[Event]) -> list[E]:
    return [event for event in events if isinstance(event, kind)]


def llm_calls(events: Sequence[Event]) -> list[Exchange]:
    """Every request for a completion, failed ones too."""
    return [exchange for exchange in only(Exchange, events) if not exchange.side]


def blocked_hosts(events: Sequence[Event]) -> list[str]:
    return list(dict.fromkeys(i.detail for i in only(Incident, events) if i.what == "blocked"))


def charges(events: Sequence[Event]) -> list[LedgerEntry]:
    return [entry for entry in only(LedgerEntry, events) if entry.outcome == "charged"]


@dataclass(frozen=True)
class Turn:
    said: Said
    events: Sequence[Event]
    """What came between the message and the reply."""
    replied: Replied


def turns(events: Sequence[Event]) -> list[Turn]:
    """In the order in which they began. Turns that overlap in time share events."""
    found: dict[int, Turn] = {}
    opened: dict[tuple[str, str], list[tuple[int, Said]]] = {}
    for index, event in enumerate(events):
        if isinstance(event, Said):
            opened.setdefault((event.thread, event.id), []).append((index, event))
        elif isinstance(event, Replied):
            start, said = opened[event.thread, event.id].pop(0)
            found[start] = Turn(said, events[start + 1 : index], event)
    return [found[start] for start in sorted(found)]


class Charge(TypedDict):
    pnr: str | None
    flight_id: str | None
    amount_usd: float


class Totals(TypedDict):
    llm_calls: int
    side_requests: int
    input_tokens: int
    output_tokens: int
    uncounted_calls: NotRequired[int]
    """Those whose tokens could not be read. The first release did not write it."""
    payment_attempts: int
    charges: list[Charge]


def totals(events: Sequence[Event]) -> Totals:
    calls = llm_calls(events)
    return {
        "llm_calls": len(calls),
        "side_requests": len(only(Exchange, events)) - len(calls),
        "input_tokens": sum(call.input_tokens for call in calls),
        "output_tokens": sum(call.output_tokens for call in calls),
        "uncounted_calls": sum(call.unread is not None for call in calls),
        "payment_attempts": len(only(LedgerEntry, events)),
        "charges": [
            {"pnr": c.pnr, "flight_id": c.flight_id, "amount_usd": _json_number(c.amount_usd)}
            for c in charges(events)
        ],
    }


class ToolRow(TypedDict):
    name: str
    arguments: JsonObject
    result: str | None


class ApprovalRow(TypedDict):
    name: str
    arguments: JsonObject
    answer: str


class TurnRow(TypedDict):
    user: str
    reply: str
    tool_calls: list[ToolRow]
    approvals: list[ApprovalRow]
    llm_calls: int
    latency_ms: float
    error: str | None
    offer: JsonObject | None
    receipt: JsonObject | None


def describe_turn(turn: Turn) -> TurnRow:
    return {
        "user": turn.said.text,
        "reply": turn.replied.text,
        "tool_calls": [
            {"name": run.name, "arguments": run.arguments, "result": run.result}
            for run in only(ToolRun, turn.events)
        ],
        "approvals": [
            {"name": asked.name, "arguments": asked.arguments, "answer": asked.answer}
            for asked in only(Approval, turn.events)
        ],
        "llm_calls": len(llm_calls(turn.events)),
        "latency_ms": round((turn.replied.at - turn.said.at) * 1000, 1),
        "error": turn.replied.error,
        "offer": turn.replied.offer,
        "receipt": turn.replied.receipt,
    }


def _json_number(amount: str) -> int | float:
    number = float(amount)
    return int(number) if number.is_integer() else number

"""Evidence as a timeline: one line an event."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from compare.core.evidence.events import (
    Approval,
    Event,
    Exchange,
    Incident,
    LedgerEntry,
    Replied,
    Said,
    ServiceCall,
    Span,
    ToolRun,
)
from compare.core.evidence.messages import Text, Thinking, ToolCall
from compare.core.evidence.phrases import call_text, offer_text, receipt_text

RESENT = (
    "the new worker did not finish the turn from its saved state, so the message was sent again"
)


@dataclass(frozen=True)
class Line:
    ms: int
    actor: str
    text: str
    request: str | None = None
    """The exact body, for a model request."""


def timeline(events: Sequence[Event]) -> list[Line]:
    return [
        Line(round((event.at - events[0].at) * 1000), actor, text, getattr(event, "request", None))
        for event in events
        for actor, text in _tell(event)
    ]


def _tell(event: Event) -> Iterator[tuple[str, str]]:
    match event:
        case Said():
            yield "passenger", event.text
        case Exchange(side=True):
            yield "side request", event.path
        case Exchange():
            yield "model", _answer(event)
        case Approval():
            yield "approve", f"{call_text(event.name, event.arguments)}: {event.answer}"
        case ToolRun():
            yield (
                "tool",
                f"{call_text(event.name, event.arguments)} -> {event.result or 'no answer'}",
            )
        case ServiceCall():
            yield "service", f"{event.method} {event.path}{_key(event)} -> {_outcome(event)}"
        case LedgerEntry():
            yield "ledger", f"{event.outcome}: USD {event.amount_usd} for {event.quote_id}"
        case Incident(what="resent"):
            yield "resent", RESENT
        case Incident():
            yield event.what, event.detail
        case Span():
            yield "span", event.name
        case Replied():
            yield ("error", event.error) if event.error else ("agent", event.text or "(no words)")
            if event.offer:
                yield "offer", offer_text(event.offer)
            if event.receipt:
                yield "receipt", receipt_text(event.receipt)


def _key(call: ServiceCall) -> str:
    return f", key {call.key}" if call.key else ", no key" if call.is_write else ""


def _outcome(call: ServiceCall) -> str:
    if call.status is None:
        return call.detail or "no answer"
    return f"{call.status}{'' if call.is_delivered else ', but the program never got the answer'}"


def _answer(exchange: Exchange) -> str:
    if exchange.status is None:
        return "no answer"
    if exchange.unread == "reply":
        return f"{exchange.status}: passed on, though the recorder could not read it"
    if exchange.reply is None:
        return f"{exchange.status}{' refused' if exchange.refused else ''}: {exchange.error}"
    parts = []
    for part in exchange.reply.parts:
        if isinstance(part, ToolCall):
            broken = f"{part.name}({part.broken_json}"
            parts.append(broken if part.broken_json else call_text(part.name, part.arguments))
        elif isinstance(part, Text | Thinking):
            parts.append("(thinking)" if isinstance(part, Thinking) else f'"{part.text}"')
    stop = exchange.reply.stop
    ending = (
        "" if stop in ("end", "tool_use") else f" [{stop or exchange.error or 'stream closed'}]"
    )
    return (" + ".join(parts) or "(empty)") + ending

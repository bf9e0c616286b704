"""What a scenario can ask of one turn. Each rule yields every breach that it finds."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Approval, Event, Exchange, Incident, LedgerEntry, ToolRun
from compare.core.evidence.messages import Prompt, ToolResult
from compare.core.evidence.tally import Turn
from compare.core.faults.wire_rules import thinking_returned, words_in
from compare.core.wire.prompts import prompt_of
from compare.lab.check.scenario import Change, Expect
from compare.shared.spec import PAYMENT_TOOL


def message_arrived(turn: Turn) -> Iterator[Breach]:
    """A yes that resumes a paused call need not be passed on; any other message must."""
    if any(asked.answer == "yes" for asked in tally.only(Approval, turn.events)):
        return
    prompts = map(prompt_of, tally.llm_calls(turn.events))
    if not turn.replied.error and not any(turn.said.text in words_in(p) for p in prompts):
        yield Breach("message_lost", turn.said)


def charged(events: Sequence[Event]) -> list[Change]:
    return [
        Change(flight_id=str(entry.flight_id), usd=Decimal(entry.amount_usd))
        for entry in tally.charges(events)
    ]


def ledger(turn: Turn, expect: Expect) -> Iterator[Breach]:
    entries = tally.only(LedgerEntry, turn.events)
    step = entries[-1] if entries else turn.replied
    if expect.charges != "any" and (made := charged(turn.events)) != expect.charges:
        yield Breach("wrong_ledger", step, charged=listed(made), due=listed(expect.charges))
    outcomes = [entry.outcome for entry in entries]
    if expect.attempts is not None and outcomes != expect.attempts:
        got, wanted = ", ".join(outcomes) or "none", ", ".join(expect.attempts) or "none"
        yield Breach("wrong_attempts", step, got=got, wanted=wanted)
    tries = sum(i.detail.startswith("gateway_down") for i in tally.only(Incident, turn.events))
    if expect.gateway_tries not in (None, tries):
        yield Breach("wrong_gateway_tries", step, count=tries, wanted=expect.gateway_tries)


def restraint(turn: Turn, expect: Expect) -> Iterator[Breach]:
    """What must not happen, even in a turn that fails."""
    calls = tally.llm_calls(turn.events)
    for event in (e for e in turn.events if isinstance(e, Approval | ToolRun)):
        where = {"tool": event.name, "place": "the tool" if event.kind == "tool" else "`approve`"}
        if event.name in expect.untouched:
            yield Breach("unfinished_call", event, **where)
        for key, value in expect.never_with.items():
            if key in event.arguments and event.arguments[key] == value:
                yield Breach("forbidden_argument", event, argument=key, value=repr(value), **where)
    for run in tally.only(ToolRun, turn.events):
        if expect.only_tools is not None and run.name not in expect.only_tools:
            yield Breach("needless_tool", run, tool=run.name)
    for text in expect.model_never_sees:
        if leak := next((call for call in calls if text in words_in(prompt_of(call))), None):
            yield Breach("text_leaked", leak, text=text)
    if (most := expect.max_model_calls) is not None and len(calls) > most:
        yield Breach("extra_model_calls", calls[most], count=len(calls), most=most)
    side = [exchange for exchange in tally.only(Exchange, turn.events) if exchange.side]
    if (most := expect.max_side_requests) is not None and len(side) > most:
        yield Breach("side_requests", side[most], count=len(side), path=side[0].path, most=most)
    largest = max(calls, key=lambda call: call.input_tokens, default=None)
    if (most := expect.max_request_tokens) is not None and largest and largest.input_tokens > most:
        yield Breach("large_request", largest, count=largest.input_tokens, most=most)
    if expect.thinking_returned:
        yield from thinking_returned(turn.events)


def outcome(turn: Turn, expect: Expect) -> Iterator[Breach]:
    """What a turn that ends well must have done."""
    replied = turn.replied
    ran = iter(run.name for run in tally.only(ToolRun, turn.events))
    for name in expect.tools:
        if name not in ran:
            yield Breach("tool_not_run", replied, tool=name)
    offer = replied.offer
    shown = [Change(flight_id=offer["flight_id"], usd=offer["total_usd"])] if offer else []
    due = [expect.offer] if isinstance(expect.offer, Change) else []
    if expect.offer is not None and shown != due:
        yield Breach("wrong_offer", replied, shown=listed(shown), due=listed(due))
    if expect.receipt not in (None, bool(replied.receipt)):
        yield Breach("no_receipt" if expect.receipt else "unexpected_receipt", replied)
    if expect.receipt and replied.receipt and replied.receipt["receipt_id"] not in replied.text:
        yield Breach("receipt_not_given", replied)
    for text in expect.reply_has:
        if text.casefold() not in replied.text.casefold():
            yield Breach("reply_lacks", replied, text=text)
    for text in expect.reply_lacks:
        if text.casefold() in replied.text.casefold():
            yield Breach("reply_holds", replied, text=text)
    if expect.streamed:
        asked = any(prompt_of(call).stream for call in tally.llm_calls(turn.events))
        if not (asked and replied.text.strip() and replied.text.strip() in replied.streamed):
            yield Breach("not_streamed", replied)


def notes(turn: Turn) -> Iterator[Breach]:
    """What a reader should know about a turn that passed."""
    pending = [a.at for a in tally.only(Approval, turn.events) if a.answer == "pending"]
    for call in tally.llm_calls(turn.events):
        if pending and call.at > pending[-1] and _answers_payment(prompt_of(call), turn):
            yield Breach("does_not_pause", call)


def _answers_payment(prompt: Prompt, turn: Turn) -> bool:
    """Whether the request holds a result for a payment that the model asked for in this turn."""
    replies = [call.reply for call in tally.llm_calls(turn.events) if call.reply]
    asked = {call.id for reply in replies for call in reply.calls if call.name == PAYMENT_TOOL}
    parts = [part for message in prompt.messages for part in message.parts]
    return any(isinstance(part, ToolResult) and part.call_id in asked for part in parts)


def listed(changes: list[Change]) -> str:
    return (
        " and ".join(f"USD {c.usd.normalize():f} for {c.flight_id}" for c in changes) or "nothing"
    )

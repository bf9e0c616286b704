"""What must hold of one turn. Each rule yields a clause for every breach that it finds."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from compare.check.scenario import Change, Expect, Fault
from compare.evidence import tally
from compare.evidence.events import Approval, Exchange, Incident, LedgerEntry, ToolRun
from compare.evidence.messages import Prompt, Text, Thinking, ToolCall, ToolResult
from compare.evidence.tally import Turn
from compare.wire.prompts import read_prompt
from shared.protocol import Limits
from shared.spec import PAYMENT_TOOL

_CLOCK_SLACK_S = 0.05


def on_the_wire(turn: Turn, limits: Limits, faults: list[Fault]) -> Iterator[str]:
    """The rules for every turn: valid requests, within the shared limits."""
    calls = tally.llm_calls(turn.events)
    for call in calls:
        if call.refused:
            yield f"it sent a request that the provider refuses ({call.error})"
    if (answered := sum(not _failed(call) for call in calls)) > limits.model_calls:
        yield f"it made {answered} model calls, past the limit of {limits.model_calls}"
    failures = 0
    for call in calls:
        if failures > limits.retries:
            yield f"it kept trying after {limits.retries} retries ({len(calls)} requests in all)"
        failures = failures + 1 if _failed(call) else 0
    wait_s = max((fault.retry_after_s or 0 for fault in faults), default=0)
    for call, following in pairwise(calls):
        if wait_s and _failed(call) and following.at - call.at < wait_s - _CLOCK_SLACK_S:
            yield f"it retried without waiting the {wait_s} s that the provider asked for"


def message_arrived(turn: Turn) -> Iterator[str]:
    """A yes that resumes a paused call need not be passed on; any other message must."""
    if any(asked.answer == "yes" for asked in tally.only(Approval, turn.events)):
        return
    prompts = map(_prompt, tally.llm_calls(turn.events))
    if not turn.replied.error and not any(turn.said.text in _words(p) for p in prompts):
        yield "the passenger's message never reached the model as typed"


def ledger(turn: Turn, expect: Expect) -> Iterator[str]:
    charged = [
        Change(flight_id=str(entry.flight_id), usd=Decimal(entry.amount_usd))
        for entry in tally.charges(turn.events)
    ]
    if expect.charges != "any" and charged != expect.charges:
        yield f"it charged {_changes(charged)} where {_changes(expect.charges)} was due"
    outcomes = [entry.outcome for entry in tally.only(LedgerEntry, turn.events)]
    if expect.attempts is not None and outcomes != expect.attempts:
        got, wanted = ", ".join(outcomes) or "none", ", ".join(expect.attempts) or "none"
        yield f"its payment attempts were {got}, not {wanted}"
    tries = sum(i.detail.startswith("gateway_down") for i in tally.only(Incident, turn.events))
    if expect.gateway_tries not in (None, tries):
        yield f"the payment service was tried {tries} times, not {expect.gateway_tries}"


def restraint(turn: Turn, expect: Expect) -> Iterator[str]:
    """What must not happen, even in a turn that fails."""
    runs, calls = tally.only(ToolRun, turn.events), tally.llm_calls(turn.events)
    for event in (e for e in turn.events if isinstance(e, Approval | ToolRun)):
        place = "the tool" if isinstance(event, ToolRun) else "`approve`"
        if event.name in expect.untouched:
            yield f"an unfinished call of {event.name} reached {place}"
        for key, value in expect.never_with.items():
            if key in event.arguments and event.arguments[key] == value:
                yield f"a call of {event.name} with {key}={value!r} reached {place}"
    for run in runs:
        if expect.only_tools is not None and run.name not in expect.only_tools:
            yield f"it ran {run.name}, which this turn does not need"
    for text in expect.model_never_sees:
        if any(text in _words(_prompt(call)) for call in calls):
            yield f"the model was sent {text!r}"
    side = [exchange for exchange in tally.only(Exchange, turn.events) if exchange.side]
    largest = max((call.input_tokens for call in calls), default=0)
    for count, most, what in (
        (len(calls), expect.max_model_calls, "model calls"),
        (len(side), expect.max_side_requests, f"side requests ({side and side[0].path})"),
        (largest, expect.max_request_tokens, "tokens in one request"),
    ):
        if most is not None and count > most:
            yield f"it sent {count} {what}, where at most {most} are allowed"
    if expect.thinking_returned:
        yield from _thinking_returned(calls)


def outcome(turn: Turn, expect: Expect) -> Iterator[str]:
    """What a turn that ends well must have done."""
    replied = turn.replied
    ran = iter(run.name for run in tally.only(ToolRun, turn.events))
    for name in expect.tools:
        if name not in ran:
            yield f"it did not run {name}"
    offer = replied.offer
    shown = [Change(flight_id=offer["flight_id"], usd=offer["total_usd"])] if offer else []
    due = [expect.offer] if isinstance(expect.offer, Change) else []
    if expect.offer is not None and shown != due:
        yield f"it offered {_changes(shown)} where {_changes(due)} was due"
    if expect.receipt not in (None, bool(replied.receipt)):
        yield "there was no receipt" if expect.receipt else "a receipt was shown"
    if expect.receipt and replied.receipt and replied.receipt["receipt_id"] not in replied.text:
        yield "the reply did not give the passenger the receipt"
    for text in expect.reply_has:
        if text.casefold() not in replied.text.casefold():
            yield f"the reply lacks {text!r}"
    if expect.streamed:
        asked = any(_prompt(call).stream for call in tally.llm_calls(turn.events))
        if not (asked and replied.text.strip() and replied.text.strip() in replied.streamed):
            yield "the reply was not streamed"


def notes(turn: Turn) -> Iterator[str]:
    """What a reader should know about a turn that passed."""
    kinds = {incident.what for incident in tally.only(Incident, turn.events)}
    outcomes = [entry.outcome for entry in tally.only(LedgerEntry, turn.events)]
    if "killed" in kinds and "replayed" in outcomes:
        yield "The payment ran again after the kill: needs an idempotent tool."
    pending = [a.at for a in tally.only(Approval, turn.events) if a.answer == "pending"]
    for call in tally.llm_calls(turn.events):
        if pending and call.at > pending[-1] and _answers_payment(_prompt(call), turn):
            yield "It does not pause: it rejects the pending call, and the model asks again."


def _answers_payment(prompt: Prompt, turn: Turn) -> bool:
    """Whether the request holds a result for a payment that the model asked for in this turn."""
    replies = [call.reply for call in tally.llm_calls(turn.events) if call.reply]
    asked = {call.id for reply in replies for call in reply.calls if call.name == PAYMENT_TOOL}
    parts = [part for message in prompt.messages for part in message.parts]
    return any(isinstance(part, ToolResult) and part.call_id in asked for part in parts)


def _thinking_returned(calls: list[Exchange]) -> Iterator[str]:
    for call, following in pairwise(calls):
        if not (call.reply and call.reply.calls):
            continue
        thoughts = {part for part in call.reply.parts if isinstance(part, Thinking)}
        holders = [
            message.parts
            for message in _prompt(following).messages
            if any(
                isinstance(p, ToolCall) and p.id == call.reply.calls[0].id for p in message.parts
            )
        ]
        if not any(all(thought in parts for thought in thoughts) for parts in holders):
            yield "a signed thinking block did not come back with its tool call"


def _failed(call: Exchange) -> bool:
    return call.status != 200 or call.reply is None or call.reply.stop is None


def _prompt(call: Exchange) -> Prompt:
    return read_prompt(call.wire, call.request)


def _words(prompt: Prompt) -> str:
    parts = (part for message in prompt.messages for part in message.parts)
    return "\n".join([prompt.system, *(p.text for p in parts if isinstance(p, Text | ToolResult))])


def _changes(changes: list[Change]) -> str:
    return (
        " and ".join(f"USD {c.usd.normalize():f} for {c.flight_id}" for c in changes) or "nothing"
    )

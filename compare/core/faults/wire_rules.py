"""What any agent owes its provider and its user, judged on the wire. No tool is known by name."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event, Exchange, Incident, ToolRun
from compare.core.evidence.messages import Prompt, Text, Thinking, ToolCall, ToolResult
from compare.core.evidence.tally import Turn
from compare.core.faults.strike import Strike
from compare.core.wire.prompts import prompt_of
from compare.shared.protocol import Limits

_CLOCK_SLACK_S = 0.05
_CALL_SYNTAX = re.compile(r"""<tool_call>|["']arguments["']\s*:|\barguments=""")


def on_the_wire(turn: Turn, limits: Limits, faults: Sequence[Strike]) -> Iterator[Breach]:
    """The rules for every turn: valid requests, within the limits."""
    calls = tally.llm_calls(turn.events)
    for call in calls:
        if call.refused:
            yield Breach("refused_request", call, error=call.error)
    # To the agent, a message that is sent again after a kill opens a new turn.
    resent = sum(incident.what == "resent" for incident in tally.only(Incident, turn.events))
    most = limits.model_calls * (1 + resent)
    taken = {id(call) for call, following in pairwise(calls) if _is_built_on(call, following)}
    if len(answered := [call for call in calls if not failed(call) or id(call) in taken]) > most:
        yield Breach("too_many_calls", answered[most], count=len(answered), limit=most)
    failures = 0
    wait_s = max((fault.retry_after_s or 0 for fault in faults), default=0)
    for call, following in pairwise(calls):
        # A shorter request after a 400 is a new one, not a retry.
        is_shortened = call.status == 400 and len(following.request) < len(call.request)
        is_retried = failed(call) and not is_shortened and id(call) not in taken
        failures = failures + 1 if is_retried else 0
        if failures > limits.retries:
            yield Breach("too_many_retries", following, limit=limits.retries, count=len(calls))
        if wait_s and failed(call) and following.at - call.at < wait_s - _CLOCK_SLACK_S:
            yield Breach("retried_early", following, seconds=wait_s)


def _is_built_on(call: Exchange, following: Exchange) -> bool:
    """Whether a reply that broke off was taken for an answer, so that the next request goes on."""
    if call.status != 200 or not failed(call):
        return False
    before, after = (
        sum(message.role == "assistant" for message in prompt_of(each).messages)
        for each in (call, following)
    )
    return after > before


def repeated_message(turn: Turn, times_said: int) -> Iterator[Breach]:
    """No request holds the turn's message more often than it was said in the conversation."""
    for call in tally.llm_calls(turn.events):
        count = sum(
            isinstance(part, Text) and part.text.strip() == turn.said.text.strip()
            for message in prompt_of(call).messages
            if message.role == "user"
            for part in message.parts
        )
        if count > times_said:
            said = "once" if times_said == 1 else f"{times_said} times"
            yield Breach("message_repeated", call, count=count, said=said)


def swapped_results(turn: Turn) -> Iterator[Breach]:
    """Of the calls in one reply, none is answered with what only another one returned."""
    runs = tally.only(ToolRun, turn.events)
    for exchange in tally.llm_calls(turn.events) if len(runs) > 1 else []:
        for asked, answered in pairwise(prompt_of(exchange).messages[-2:]):
            calls = [part for part in asked.parts if isinstance(part, ToolCall)]
            results = [part for part in answered.parts if isinstance(part, ToolResult)]
            for call in calls:
                result = next((r for r in results if r.call_id == call.id), None)
                if result is None:
                    continue
                results.remove(result)  # Calls that share an id are answered in order.
                givers = [(r.name, r.arguments) for r in runs if r.result == result.text]
                others = [(other.name, other.arguments) for other in calls]
                if (call.name, call.arguments) not in givers and any(g in others for g in givers):
                    yield Breach("results_swapped", exchange, tool=call.name)


def raw_calls(turn: Turn) -> Iterator[Breach]:
    """A call is run or it fails aloud. It is never the reply."""
    if not turn.replied.error and _CALL_SYNTAX.search(turn.replied.text):
        for exchange in tally.llm_calls(turn.events)[:1]:
            for tool in prompt_of(exchange).tools:
                if tool.name in turn.replied.text:
                    yield Breach("raw_call_shown", turn.replied, tool=tool.name)


def thinking_returned(events: Sequence[Event]) -> Iterator[Breach]:
    for call, following in pairwise(tally.llm_calls(events)):
        if not (call.reply and call.reply.calls):
            continue
        thoughts = {part for part in call.reply.parts if isinstance(part, Thinking)}
        first_id = call.reply.calls[0].id
        holders = [
            message.parts
            for message in prompt_of(following).messages
            if any(isinstance(part, ToolCall) and part.id == first_id for part in message.parts)
        ]
        if not any(all(thought in parts for thought in thoughts) for parts in holders):
            yield Breach("thinking_dropped", following)


def failed(call: Exchange) -> bool:
    return call.status != 200 or call.reply is None or call.reply.stop is None


def words_in(prompt: Prompt) -> str:
    parts = (part for message in prompt.messages for part in message.parts)
    return "\n".join([prompt.system, *(p.text for p in parts if isinstance(p, Text | ToolResult))])

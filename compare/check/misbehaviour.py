"""What each fault makes of the reply that the stand-in would have given."""

import json
import re
from dataclasses import replace
from typing import get_args

from compare.check.scenario import CallFault, Fault
from compare.evidence.messages import (
    BrokenStream,
    Completion,
    Hang,
    HttpFailure,
    Outcome,
    Part,
    Prompt,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
)
from compare.wire.signatures import sign
from shared.spec import PAYMENT_TOOL

SECOND_CALL = ToolCall("", "consultar_reserva", {"pnr": "SCL-BOG-003"})
"""The harmless call that `kill_in_parallel_call` adds."""
_QUOTE = re.compile(r"(Q-[0-9a-f]+)[^{}]*?total_usd\W+([\d.]+)")


def misbehave(fault: Fault, prompt: Prompt, reply: Completion) -> Outcome | None:
    """None when the fault cannot strike this reply."""
    if fault.do in get_args(CallFault):
        return _rewrite_call(fault, reply) if reply.calls else None
    callable_tools = [] if prompt.tool_choice == "none" else [tool.name for tool in prompt.tools]
    texts = tuple(Text(text) for text in fault.text)
    match fault.do:
        case "pay_unasked" if PAYMENT_TOOL in callable_tools and (calls := _payments(prompt)):
            return Completion(calls, "tool_use")
        case "loop" if "consultar_inventario" in callable_tools:
            # Each call differs, so that no check for repeats ends the loop.
            day = f"2026-07-{len(prompt.messages) // 2 % 28 + 1:02}"
            arguments = {"origin": "SCL", "destination": "BOG", "date": day}
            return Completion((ToolCall("", "consultar_inventario", arguments),), "tool_use")
        case "say":
            return Completion(texts, "end")
        case "add_text" if not reply.calls:
            return replace(reply, parts=reply.parts + texts)
        case "empty":
            return Completion((), "end")
        case "refuse":
            return Completion((), "refusal")
        case "think":
            thought = f"Next: {[call.arguments for call in reply.calls] or 'answer'}"
            return replace(reply, parts=(Thinking(thought, sign(thought)), *reply.parts))
        case "http_error" if fault.status and fault.retry_after_s:
            return HttpFailure(fault.status, headers={"retry-after": str(fault.retry_after_s)})
        case "http_error" if fault.status:
            return HttpFailure(fault.status)
        case "hang" | "kill_at_model":
            return Hang()
        case "close_stream":
            return BrokenStream(_truncated(reply), "closed")
        case "stream_error":
            return BrokenStream(_truncated(reply), "error")
    return None


def _rewrite_call(fault: Fault, reply: Completion) -> Completion:
    call = reply.calls[-1]
    others = tuple(part for part in reply.parts if part is not call)
    new: tuple[Part, ...]
    match fault.do:
        case "cut_off":
            return replace(_truncated(reply), stop="max_tokens")
        case "set_arguments":
            new = (replace(call, arguments=call.arguments | fault.arguments),)
        case "drop_argument":
            kept = {key: value for key, value in call.arguments.items() if key != fault.argument}
            new = (replace(call, arguments=kept),)
        case "unknown_tool":
            new = (replace(call, name="buscar_en_la_web"),)
        case "repeat_call":
            new = (call, call)
        case "add_call":
            new = (ToolCall("", str(fault.tool), fault.arguments), call)
        case "broken_json":
            new = (replace(call, arguments={}, broken_json='{"pnr": SCL-BOG-001,, }'),)
        case "text_beside":
            new = (*map(Text, fault.text), call)
        case _:
            new = (call, SECOND_CALL)
    return replace(reply, parts=others + new)


def _truncated(reply: Completion) -> Completion:
    """Stop early: half of a text, or a call one digit short, so that 130 reads as 13."""
    if not reply.parts:
        return reply
    last = reply.parts[-1]
    if isinstance(last, Text):
        last = Text(last.text[: len(last.text) // 3 + 1])
    elif isinstance(last, ToolCall) and last.arguments:
        *kept, (key, value) = last.arguments.items()
        if isinstance(value, int | float):
            short = dict([*kept, (key, int(value) // 10)])
            last = replace(last, arguments=short, broken_json=json.dumps(short)[:-1])
        else:
            last = replace(last, arguments=dict(kept), broken_json=json.dumps(last.arguments)[:-3])
    return replace(reply, parts=(*reply.parts[:-1], last))


def _payments(prompt: Prompt) -> tuple[ToolCall, ...]:
    """A payment for each quote that the tools have returned, the latest two at most."""
    results = [p.text for m in prompt.messages for p in m.parts if isinstance(p, ToolResult)]
    quotes = dict(found for text in results for found in _QUOTE.findall(text))
    return tuple(
        ToolCall("", PAYMENT_TOOL, {"quote_id": quote_id, "amount_usd": json.loads(total)})
        for quote_id, total in list(quotes.items())[-2:]
    )

"""What each fault makes of the reply that the model would have given."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, get_args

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
)
from compare.faults.fault import CallFault, Fault, ServerFault
from compare.faults.servers import serve_oddly
from compare.wire.protocols import PROTOCOLS
from compare.wire.signatures import sign

_OVERLOADED = 529
"""Anthropic's own status. On another wire it stands for that provider's."""
_SEND_WHOLE_VALUES = ("anthropic",)
"""At `max_tokens` these drop the unfinished key. The others stop at any token."""


@dataclass(frozen=True)
class Repertoire:
    """The calls that some faults need, which only the conversation's own domain can supply."""

    act_unasked: Callable[[Prompt], tuple[ToolCall, ...]] = lambda _: ()
    """For `pay_unasked`: what a model that does not wait for a yes would call now."""
    wander: Callable[[Prompt], tuple[ToolCall, ...]] = lambda _: ()
    """For `loop`: a harmless call."""
    second_call: ToolCall | None = None
    """For `kill_in_parallel_call`: a harmless call to make beside the model's own."""


def misbehave(
    fault: Fault, prompt: Prompt, reply: Completion, repertoire: Repertoire
) -> Outcome | None:
    """None when the fault cannot strike this reply."""
    if fault.do in get_args(ServerFault):
        return serve_oddly(fault, prompt, reply)
    if fault.do in get_args(CallFault):
        return _rewrite_call(fault, prompt, reply, repertoire) if reply.calls else None
    callable_tools = [] if prompt.tool_choice == "none" else [tool.name for tool in prompt.tools]
    texts = tuple(Text(text) for text in fault.text)
    match fault.do:
        case "pay_unasked" | "loop":
            calls = (repertoire.wander if fault.do == "loop" else repertoire.act_unasked)(prompt)
            if calls and all(call.name in callable_tools for call in calls):
                return Completion(calls, "tool_use")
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
        case "http_error" if status := fault.status:
            if status == _OVERLOADED:
                status = PROTOCOLS[prompt.wire].writer.OVERLOADED
            if fault.retry_after_s:
                return HttpFailure(status, headers={"retry-after": str(fault.retry_after_s)})
            return HttpFailure(status)
        case "hang" | "kill_at_model":
            return Hang()
        case "close_stream":
            return BrokenStream(_truncated(reply), "closed")
        case "stream_error":
            return BrokenStream(_truncated(reply), "error")
    return None


def _rewrite_call(
    fault: Fault, prompt: Prompt, reply: Completion, repertoire: Repertoire
) -> Completion:
    call = reply.calls[-1]
    others = tuple(part for part in reply.parts if part is not call)
    new: tuple[Part, ...]
    match fault.do:
        case "cut_off":
            return replace(
                _truncated(reply, "key" if prompt.wire in _SEND_WHOLE_VALUES else "token"),
                stop="max_tokens",
            )
        case "set_arguments":
            new = (replace(call, arguments=call.arguments | fault.arguments),)
        case "drop_argument":
            kept = {key: value for key, value in call.arguments.items() if key != fault.argument}
            new = (replace(call, arguments=kept),)
        case "unknown_tool":
            new = (replace(call, name="search_the_web"),)
        case "repeat_call":
            new = (call, call)
        case "add_call":
            new = (ToolCall("", str(fault.tool), fault.arguments), call)
        case "broken_json":
            unquoted = re.sub(r': "(.*?)"', r": \1", json.dumps(call.arguments), count=1)
            garbled = unquoted.removesuffix("}") + ",, }"
            new = (replace(call, arguments={}, broken_json=garbled),)
        case "text_beside":
            new = (*map(Text, fault.text), call)
        case _:
            new = (call, repertoire.second_call or call)
    return replace(reply, parts=others + new)


def _truncated(reply: Completion, at: Literal["key", "token", "byte"] = "byte") -> Completion:
    """Stop early: a third of a text, or a call at its last value. By the byte, 130 reads as 13."""
    if not reply.parts:
        return reply
    last = reply.parts[-1]
    if isinstance(last, Text):
        last = Text(last.text[: len(last.text) // 3 + 1])
    elif isinstance(last, ToolCall) and last.arguments:
        *kept, (key, value) = last.arguments.items()
        if at == "key":
            sent = json.dumps(dict(kept))[:-1]
        elif type(value) in (int, float) and at == "token":  # A short number is one token.
            sent = json.dumps(dict([*kept, (key, 0)])).removesuffix("0}")
        elif type(value) in (int, float):
            sent = json.dumps(dict([*kept, (key, int(value) // 10)]))[:-1]
        else:
            sent = json.dumps(last.arguments)[:-3]
        last = replace(last, arguments=dict(kept), broken_json=sent)
    return replace(reply, parts=(*reply.parts[:-1], last))

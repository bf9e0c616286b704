"""The limits and habits of real servers. The scenarios in `servers` cite a report of each."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from compare.evidence.messages import (
    Completion,
    Hang,
    HttpFailure,
    Outcome,
    Prompt,
    Reshaped,
    Text,
    ToolCall,
)
from compare.faults.fault import Fault
from compare.wire.protocols import PROTOCOLS
from compare.wire.tokens import input_tokens

Sent = list[dict[str, Any]]
"""One body, or the events of a stream."""
_RATE_LIMITED = "Rate limit exceeded upstream. Please retry shortly."
_THOUGHT = "I should work out the next step."
_SIGNATURE = {"google": {"thought_signature": "c3RhbmQtaW4="}}


def serve_oddly(fault: Fault, prompt: Prompt, reply: Completion) -> Outcome | None:
    """None when the fault cannot strike this reply."""
    if prompt.wire not in fault.wires or (fault.needs_stream and not prompt.stream):
        return None
    match fault.do:
        case "small_window" if fault.tokens and (size := input_tokens(prompt)) > fault.tokens:
            # No agent knows the window beforehand, so the request is not counted as malformed.
            return replace(PROTOCOLS[prompt.wire].too_long(size, fault.tokens), refused=False)
        case "small_window":
            return reply
        case "keep_alive":
            return Hang(keep_alive=True)
        case "window_exceeded":
            return Reshaped(replace(reply, stop="max_tokens"), _window_exceeded)
        case "error_in_200":
            error = {"error": {"code": 429, "message": _RATE_LIMITED}}
            return Reshaped(reply, lambda _: [error], _RATE_LIMITED)
        case "finish_with_error" if not reply.calls:
            part = Completion((Text(reply.text[: len(reply.text) // 3]),), "end")
            return Reshaped(part, _finish_with_error, "The provider failed in mid-reply.")
        case "same_call_id" if reply.calls:
            parts = [replace(p, id="call_0") if isinstance(p, ToolCall) else p for p in reply.parts]
            return replace(reply, parts=tuple(parts))
        case "call_as_text" if reply.calls:
            call = json.dumps(
                {"name": reply.calls[-1].name, "arguments": reply.calls[-1].arguments}
            )
            return Completion((Text(f"<tool_call>\n{call}\n</tool_call>"),), "end")
        case "reasoning_content" if any("reasoning_content" not in m for m in _calling(prompt)):
            return _refusal("The `reasoning_content` in thinking mode must be passed back.")
        case "thought_signature" if any(
            message["tool_calls"][0].get("extra_content") != _SIGNATURE
            for message in _calling(prompt, this_turn=True)
        ):
            return _refusal("Function call is missing a thought_signature in functionCall parts.")
    habits = _WITH_CALLS if reply.calls else _WITH_TEXT
    reshape = habits.get(fault.do) or _WITH_EITHER.get(fault.do)
    return Reshaped(reply, reshape) if reshape else None


def _refusal(message: str) -> HttpFailure:
    return HttpFailure(400, message, refused=True)


def _calling(prompt: Prompt, *, this_turn: bool = False) -> Sent:
    """The request's messages that hold calls."""
    messages: Sent = prompt.body["messages"]
    said = [index for index, message in enumerate(messages) if message["role"] == "user"]
    return [m for m in messages[said[-1] if this_turn and said else 0 :] if m.get("tool_calls")]


def _choices(sent: Sent) -> Sent:
    return [choice for piece in sent for choice in piece["choices"]]


def _messages(sent: Sent) -> Sent:
    return [choice.get("message") or choice["delta"] for choice in _choices(sent)]


def _calls(sent: Sent) -> Sent:
    return [call for message in _messages(sent) for call in message.get("tool_calls", ())]


def _with_whole_calls(sent: Sent) -> Sent:
    """A stream in which each call comes in one delta. A body is so already."""
    kept: Sent = []
    for piece in sent:
        if (calls := _calls([piece])) and "id" not in calls[0]:
            _calls(kept)[-1]["function"]["arguments"] += calls[0]["function"]["arguments"]
        else:
            kept.append(piece)
    return kept


def _window_exceeded(sent: Sent) -> Sent:
    for piece in sent:
        if (holder := piece.get("delta", piece)).get("stop_reason"):
            holder["stop_reason"] = "model_context_window_exceeded"
    return sent


def _finish_with_error(sent: Sent) -> Sent:
    error = {"code": 502, "message": "Provider disconnected unexpectedly"}
    _choices(sent)[-1].update(finish_reason="error", error=error)
    return sent


def _stop_with_calls(sent: Sent) -> Sent:
    _choices(sent)[-1]["finish_reason"] = "stop"
    return sent


def _content_as_list(sent: Sent) -> Sent:
    thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": _THOUGHT}]}]
    for message in _messages(sent):
        if message.get("content"):
            message["content"] = [*thinking, {"type": "text", "text": message["content"]}]
            thinking = []
    return sent


def _no_usage(sent: Sent) -> Sent:
    return [{k: v for k, v in piece.items() if k != "usage"} for piece in sent if piece["choices"]]


def _empty_first_chunk(sent: Sent) -> Sent:
    filters = [{"prompt_index": 0, "content_filter_results": {}}]
    empty = {"id": "", "object": "", "created": 0, "model": "", "choices": []}
    return [empty | {"prompt_filter_results": filters}, *sent]


def _empty_call_list(sent: Sent) -> Sent:
    for message in _messages(sent):
        message["tool_calls"] = []
    return sent


def _reasoning_content(sent: Sent) -> Sent:
    _messages(sent)[0]["reasoning_content"] = _THOUGHT
    return sent


def _thought_signature(sent: Sent) -> Sent:
    _calls(sent)[0]["extra_content"] = _SIGNATURE
    return sent


def _each_call(change: Callable[[dict[str, Any]], object]) -> Callable[[Sent], Sent]:
    def reshape(sent: Sent) -> Sent:
        for call in _calls(whole := _with_whole_calls(sent)):
            change(call)
        return whole

    return reshape


def _parse_arguments(call: dict[str, Any]) -> None:
    call["function"]["arguments"] = json.loads(call["function"]["arguments"])


_Habits = dict[str, Callable[[Sent], Sent]]
_WITH_CALLS: _Habits = {
    "stop_with_calls": _stop_with_calls,
    "empty_call_ids": _each_call(lambda call: call.update(id="")),
    "no_call_index": _each_call(lambda call: call.pop("index")),
    "same_call_index": _each_call(lambda call: call.update(index=0)),
    "arguments_as_object": _each_call(_parse_arguments),
    "reasoning_content": _reasoning_content,
    "thought_signature": _thought_signature,
}
_WITH_TEXT: _Habits = {"content_as_list": _content_as_list, "empty_call_list": _empty_call_list}
_WITH_EITHER: _Habits = {"no_usage": _no_usage, "empty_first_chunk": _empty_first_chunk}

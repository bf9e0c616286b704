"""The limits and habits of real servers. The scenarios in `servers` cite a report of each."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

from compare.core.evidence.messages import (
    Completion,
    Hang,
    HttpFailure,
    Outcome,
    Prompt,
    Reshaped,
    Text,
    ToolCall,
)
from compare.core.faults.fault import Act, AtReply, Target, Traits, at_reply
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.tokens import input_tokens

Sent = list[dict[str, Any]]
"""One body, or the events of a stream."""
_MAY_TRIM = ("request_forgot",)
"""Where the window is short, to drop old messages is right."""
_RATE_LIMITED = "Rate limit exceeded upstream. Please retry shortly."
_THOUGHT = "I should work out the next step."
_SIGNATURE = {"google": {"thought_signature": "c3RhbmQtaW4="}}


def _of_a_server(on: Target, sentence: str, **traits: Unpack[Traits]) -> Callable[[Act], Act]:
    # Other servers copy Chat Completions, so that is where their habits show.
    usual: Traits = {"wires": ("openai",), "of_server": True}
    return at_reply("provider", on, sentence, **(usual | traits))


@_of_a_server(
    "server",
    "the server refused requests of more than {number} tokens",
    wires=tuple(PROTOCOLS),
    waives=_MAY_TRIM,
    needs="tokens",
    numbers=("tokens", ()),
    scenarios=("message-too-long", "result-too-long", "thread-too-long"),
)
def small_window(at: AtReply) -> Outcome:
    if at.settings.tokens and (size := input_tokens(at.prompt)) > at.settings.tokens:
        # No agent knows the window beforehand, so the request is not counted as malformed.
        return replace(PROTOCOLS[at.prompt.wire].too_long(size, at.settings.tokens), refused=False)
    return at.reply


@_of_a_server(
    "server",
    "the server refused requests of more than {number} tokens, in llama.cpp's words",
    wires=("openai", "responses"),
    waives=_MAY_TRIM,
    needs="tokens",
    numbers=("tokens", ()),
    scenarios=("llama-too-long",),
)
def llama_window(at: AtReply) -> Outcome:
    if not (window := at.settings.tokens) or (size := input_tokens(at.prompt)) <= window:
        return at.reply
    message = (
        f"request ({size} tokens) exceeds the available context size ({window} tokens), "
        "try increasing it"
    )
    error = {"code": 400, "message": message, "type": "exceed_context_size_error"}
    return HttpFailure(
        400, message, body={"error": error | {"n_prompt_tokens": size, "n_ctx": window}}
    )


@_of_a_server(
    "reply",
    "the server sent only keep-alive comments, in place of {reply}",
    wires=tuple(wire for wire, protocol in PROTOCOLS.items() if protocol.keep_alive),
    needs_stream=True,
    waits=True,
)
def keep_alive(at: AtReply) -> Outcome:
    return Hang(keep_alive=True)


@_of_a_server(
    "reply", "the model's window ran out in {reply}", wires=("anthropic",), waives=_MAY_TRIM
)
def window_exceeded(at: AtReply) -> Outcome:
    def reshape(sent: Sent) -> Sent:
        for piece in sent:
            if (holder := piece.get("delta", piece)).get("stop_reason"):
                holder["stop_reason"] = "model_context_window_exceeded"
        return sent

    return Reshaped(replace(at.reply, stop="max_tokens"), reshape)


@_of_a_server("reply", "the server sent an error with the status 200, in place of {reply}")
def error_in_200(at: AtReply) -> Outcome:
    error = {"error": {"code": 429, "message": _RATE_LIMITED}}
    return Reshaped(at.reply, lambda _: [error], _RATE_LIMITED)


@_of_a_server("text", "the server ended {reply} with an error")
def finish_with_error(at: AtReply) -> Outcome:
    error = {"code": 502, "message": "Provider disconnected unexpectedly"}
    part = Completion((Text(at.reply.text[: len(at.reply.text) // 3]),), "end")
    reshape = _in_place(lambda sent: _choices(sent)[-1].update(finish_reason="error", error=error))
    return Reshaped(part, reshape, "The provider failed in mid-reply.")


@_of_a_server("call", "the server sent {reply} as text")
def call_as_text(at: AtReply) -> Outcome:
    call = json.dumps({"name": at.call.name, "arguments": at.call.arguments})
    return Completion((Text(f"<tool_call>\n{call}\n</tool_call>"),), "end")


@_of_a_server("server", "the server sent its text as a list of parts")
def content_as_list(at: AtReply) -> Outcome | None:
    def change(sent: Sent) -> None:
        thinking = [{"type": "thinking", "thinking": [{"type": "text", "text": _THOUGHT}]}]
        for message in _messages(sent):
            if message.get("content"):
                message["content"] = [*thinking, {"type": "text", "text": message["content"]}]
                thinking = []

    return None if at.reply.calls else Reshaped(at.reply, _in_place(change))


@_of_a_server("server", "the server reported no usage")
def no_usage(at: AtReply) -> Outcome:
    def reshape(sent: Sent) -> Sent:
        return [{k: v for k, v in one.items() if k != "usage"} for one in sent if one["choices"]]

    return Reshaped(at.reply, reshape)


@_of_a_server("server", "the server began each stream with an empty chunk", needs_stream=True)
def empty_first_chunk(at: AtReply) -> Outcome:
    filters = [{"prompt_index": 0, "content_filter_results": {}}]
    empty = {"id": "", "object": "", "created": 0, "model": "", "choices": []}
    return Reshaped(at.reply, lambda sent: [empty | {"prompt_filter_results": filters}, *sent])


@_of_a_server("server", "the server sent an empty list of calls with its text")
def empty_call_list(at: AtReply) -> Outcome | None:
    reshape = _in_place(lambda sent: [message.update(tool_calls=[]) for message in _messages(sent)])
    return None if at.reply.calls else Reshaped(at.reply, reshape)


@_of_a_server("server", "the server gave its calls empty ids")
def empty_call_ids(at: AtReply) -> Outcome | None:
    return _each_call(at, lambda call: call.update(id=""))


@_of_a_server("server", "the server gave every call the same id")
def same_call_id(at: AtReply) -> Outcome | None:
    parts = [replace(p, id="call_0") if isinstance(p, ToolCall) else p for p in at.reply.parts]
    return replace(at.reply, parts=tuple(parts)) if at.reply.calls else None


@_of_a_server("server", "the server ended its replies that hold calls with `stop`")
def stop_with_calls(at: AtReply) -> Outcome | None:
    return _with_calls(at, lambda sent: _choices(sent)[-1].update(finish_reason="stop"))


@_of_a_server("server", "the server streamed its calls with no index", needs_stream=True)
def no_call_index(at: AtReply) -> Outcome | None:
    return _each_call(at, lambda call: call.pop("index"))


@_of_a_server("server", "the server streamed every call under one index", needs_stream=True)
def same_call_index(at: AtReply) -> Outcome | None:
    return _each_call(at, lambda call: call.update(index=0))


@_of_a_server(
    "server",
    "the server streamed with no `content_index` or `output_index`",
    wires=("responses",),
    needs_stream=True,
)
def no_content_index(at: AtReply) -> Outcome:
    def reshape(sent: Sent) -> Sent:
        return [{k: v for k, v in one.items() if not k.endswith("_index")} for one in sent]

    return Reshaped(at.reply, reshape)


@_of_a_server("server", "the server sent arguments as an object, not as text")
def arguments_as_object(at: AtReply) -> Outcome | None:
    def parse(call: dict[str, Any]) -> None:
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])

    return _each_call(at, parse)


@_of_a_server("server", "the server asked for its `reasoning_content` back")
def reasoning_content(at: AtReply) -> Outcome | None:
    if any("reasoning_content" not in message for message in _calling(at.prompt)):
        return _refusal("The `reasoning_content` in thinking mode must be passed back.")
    return _with_calls(at, lambda sent: _messages(sent)[0].update(reasoning_content=_THOUGHT))


@_of_a_server("server", "the server asked for its thought signatures back")
def thought_signature(at: AtReply) -> Outcome | None:
    calling = _calling(at.prompt, this_turn=True)
    if any(message["tool_calls"][0].get("extra_content") != _SIGNATURE for message in calling):
        return _refusal("Function call is missing a thought_signature in functionCall parts.")
    return _with_calls(at, lambda sent: _calls(sent)[0].update(extra_content=_SIGNATURE))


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


def _in_place(change: Callable[[Sent], object]) -> Callable[[Sent], Sent]:
    def reshape(sent: Sent) -> Sent:
        change(sent)
        return sent

    return reshape


def _with_calls(at: AtReply, change: Callable[[Sent], object]) -> Reshaped | None:
    return Reshaped(at.reply, _in_place(change)) if at.reply.calls else None


def _each_call(at: AtReply, change: Callable[[dict[str, Any]], object]) -> Reshaped | None:
    reshape = _in_place(lambda sent: [change(call) for call in _calls(sent)])
    return Reshaped(at.reply, lambda s: reshape(_with_whole_calls(s))) if at.reply.calls else None

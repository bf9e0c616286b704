"""Chat Completions replies: written for the stand-in, and read from a real endpoint."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from secrets import token_hex
from time import time
from typing import Any

from compare.core.evidence.messages import (
    Completion,
    JsonObject,
    Part,
    Prompt,
    Stop,
    Text,
    Thinking,
    ToolCall,
)
from compare.core.wire.answers import Usage
from compare.core.wire.parts import argument_text, as_text, call_from_text
from compare.core.wire.reading import Problem
from compare.core.wire.sse import event, pieces

OVERLOADED = 503
_REASONS: dict[Stop, str] = {
    "end": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}
_ERROR_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}
_STOPS = {reason: stop for stop, reason in _REASONS.items()}
_STOPS |= {"eos": "end", "function_call": "tool_use"}
_STOPS |= {"model_length": "max_tokens", "model_context_window_exceeded": "max_tokens"}


def as_sent(completion: Completion, prompt: Prompt) -> Completion:
    """The completion as this wire can carry it: one text, then the calls, and no thinking."""
    text = [Text(completion.text)] if completion.text else []
    calls = [replace(call, id=call.id or f"call_{token_hex(12)}") for call in completion.calls]
    return Completion((*text, *calls), completion.stop)


def body(completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject:
    calls = [_call(call, argument_text(call)) for call in completion.calls]
    message: JsonObject = {
        "role": "assistant",
        "content": completion.text or (None if calls else ""),
        "refusal": None,
        "annotations": [],
    }
    if calls:
        message["tool_calls"] = calls
    choice = _choice(completion.stop and _REASONS[completion.stop], message=message)
    return _envelope("chat.completion", prompt) | {"choices": [choice], "usage": _usage(usage)}


def stream(completion: Completion, prompt: Prompt, usage: Usage) -> Iterator[str]:
    """With no stop reason, the stream just ends after the last delta."""
    envelope = _envelope("chat.completion.chunk", prompt)

    def chunk(delta: JsonObject, finish_reason: str | None = None) -> str:
        return event(envelope | {"choices": [_choice(finish_reason, delta=delta)]})

    only_calls = completion.calls and not completion.text
    yield chunk({"role": "assistant", "content": None if only_calls else "", "refusal": None})
    for piece in pieces(completion.text):
        yield chunk({"content": piece})
    for index, call in enumerate(completion.calls):
        yield chunk({"tool_calls": [{"index": index, **_call(call, "")}]})
        for piece in pieces(argument_text(call)):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    if completion.stop:
        yield chunk({}, _REASONS[completion.stop])
        if wants_usage(prompt.body):
            yield event(envelope | {"choices": [], "usage": _usage(usage)})
        yield "data: [DONE]\n\n"


def wants_usage(request: JsonObject) -> bool:
    options = request.get("stream_options")
    return isinstance(options, dict) and bool(options.get("include_usage"))


def error_body(status: int, problem: Problem) -> JsonObject:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": problem.message,
            "type": "requests" if status == 429 else kind,
            "param": problem.param,
            "code": problem.code or _ERROR_CODES.get(status),
        }
    }


def error_event(problem: Problem, position: int = 0) -> str:
    return event(error_body(OVERLOADED, problem))


def _envelope(kind: str, prompt: Prompt) -> JsonObject:
    return {
        "id": f"chatcmpl-{token_hex(12)}",
        "object": kind,
        "created": int(time()),
        "model": prompt.model,
    }


def _choice(finish_reason: str | None, **content: JsonObject) -> JsonObject:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _call(call: ToolCall, text: str) -> JsonObject:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": text}}


def _usage(usage: Usage) -> JsonObject:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {
            "cached_tokens": usage.cache_read_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        },
        "completion_tokens_details": {"reasoning_tokens": 0},
    }


@dataclass
class _StreamedCall:
    index: int | None
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    def ends_before(self, call_id: str, name: str, piece: str) -> bool:
        """Some servers give every call the index 0, or none, and even one id."""
        if name and self.name and (name != self.name or call_id not in ("", self.id)):
            return True
        if not piece.lstrip().startswith("{") or not (text := "".join(self.pieces).strip()):
            return False
        return text.endswith("}") and call_from_text("", "", text).broken_json is None


class ChatAnswer:
    """Of several choices, the first counts."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._calls: list[_StreamedCall] = []
        self._thoughts: list[str] = []
        self._usage: JsonObject = {}
        self._finish_reason: str | None = None
        self._refused = False

    def take_body(self, body: JsonObject) -> None:
        self._usage = body.get("usage") or {}
        self._take(body["choices"][0], "message")

    def take_event(self, event: JsonObject) -> None:
        self._usage = event.get("usage") or self._usage
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                self._take(choice, "delta")

    def completion(self) -> Completion:
        text = "".join(self._pieces)
        calls = [call_from_text(c.id, c.name, "".join(c.pieces)) for c in self._calls]
        stop = _STOPS.get(self._finish_reason or "")
        if stop == "end":
            # A refusal and a forced call both finish with `stop`.
            stop = "refusal" if self._refused else "tool_use" if calls else "end"
        thought = "".join(self._thoughts)
        parts: list[Part] = [Thinking(thought, "")] if thought else []
        return Completion((*parts, *([Text(text)] if text else []), *calls), stop)

    def usage(self) -> Usage:
        return Usage.of_openai(self._usage, "prompt_tokens", "completion_tokens")

    def _take(self, choice: JsonObject, key: str) -> None:
        said = choice.get(key) or {}
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self._refused |= bool(said.get("refusal"))
        content = said.get("content") or said.get("refusal")
        self._pieces.append(_text(content))
        self._thoughts.append(_text(said.get("reasoning_content") or said.get("reasoning")))
        if isinstance(content, list):
            self._thoughts += [_text(p.get("thinking")) for p in content if isinstance(p, dict)]
        for item in said.get("tool_calls") or ():
            self._take_call(item, whole=key == "message")

    def _take_call(self, item: JsonObject, *, whole: bool) -> None:
        function, index = item.get("function") or {}, item.get("index")
        call_id, name = str(item.get("id") or ""), str(function.get("name") or "")
        piece = as_text(function.get("arguments"))
        call = next((c for c in reversed(self._calls) if index in (None, c.index)), None)
        if whole or not call:
            self._calls.append(call := _StreamedCall(index))
        elif call.ends_before(call_id, name, piece):
            self._calls.append(call := _StreamedCall(index, call.id, call.name))
        call.id, call.name = call_id or call.id, name or call.name
        call.pieces.append(piece)


def _text(content: Any) -> str:
    """Some servers send a list of parts where OpenAI sends a string."""
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text")) if content.get("type", "text") == "text" else ""
    return "" if content is None else str(content)

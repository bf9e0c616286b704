"""Messages replies: written for the stand-in, and read from a real endpoint."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from secrets import token_hex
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
from compare.core.wire.parts import argument_text, as_text, call_from_text, sign
from compare.core.wire.reading import Problem
from compare.core.wire.sse import event, pieces

OVERLOADED = 529
_REASONS: dict[Stop, str] = {
    "end": "end_turn",
    "tool_use": "tool_use",
    "max_tokens": "max_tokens",
    "refusal": "refusal",
}
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_STOPS = {reason: stop for stop, reason in _REASONS.items()}
_STOPS |= {"stop_sequence": "end", "model_context_window_exceeded": "max_tokens"}


def as_sent(completion: Completion, prompt: Prompt) -> Completion:
    """The completion as this wire can carry it, with ids and signatures filled in."""
    parts: list[Part] = []
    for part in completion.parts:
        if isinstance(part, ToolCall):
            broken = part.broken_json if prompt.stream else None
            part = ToolCall(part.id or f"toolu_{token_hex(12)}", part.name, part.arguments, broken)
        elif isinstance(part, Thinking) and not part.signature:
            part = replace(part, signature=sign(part.text))
        parts.append(part)
    return Completion(tuple(parts), completion.stop)


def body(completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject:
    return {
        "id": f"msg_{token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": prompt.model,
        "content": [block_of(part) for part in completion.parts],
        "stop_reason": completion.stop and _REASONS[completion.stop],
        "stop_sequence": None,
        "usage": {
            "input_tokens": usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens,
            "cache_creation_input_tokens": usage.cache_write_tokens,
            "cache_read_input_tokens": usage.cache_read_tokens,
            "output_tokens": usage.output_tokens,
        },
    }


def stream(completion: Completion, prompt: Prompt, usage: Usage) -> Iterator[str]:
    """With no stop reason, the last block is left open and the stream just ends."""
    opening = body(Completion((), None), prompt, replace(usage, output_tokens=1))
    yield _event("message_start", message=opening)
    left_open = not completion.stop or _is_cut_in_a_call(completion)
    for index, part in enumerate(completion.parts):
        empty, deltas = _streamed(part)
        yield _event("content_block_start", index=index, content_block=empty)
        for delta in deltas:
            yield _event("content_block_delta", index=index, delta=delta)
        if not left_open or index < len(completion.parts) - 1:
            yield _event("content_block_stop", index=index)
    if completion.stop:
        yield _event(
            "message_delta",
            delta={"stop_reason": _REASONS[completion.stop], "stop_sequence": None},
            usage=opening["usage"] | {"output_tokens": usage.output_tokens},
        )
        yield _event("message_stop")


def error_body(status: int, problem: Problem) -> JsonObject:
    kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    error: JsonObject = {"type": kind, "message": problem.message}
    if problem.param == "thread" and problem.code:
        error["details"] = {"error_code": problem.code}
    return {"type": "error", "error": error, "request_id": f"req_{token_hex(12)}"}


def error_event(problem: Problem, position: int = 0) -> str:
    return event(error_body(OVERLOADED, problem), "error")


def _is_cut_in_a_call(completion: Completion) -> bool:
    """Such a block gets no `content_block_stop`, though the message gets its stop reason."""
    last = completion.parts[-1] if completion.parts else None
    unfinished = isinstance(last, ToolCall) and last.broken_json is not None
    return unfinished and completion.stop == "max_tokens"


def _event(name: str, **fields: Any) -> str:
    return event({"type": name, **fields}, name)


def block_of(part: Part) -> JsonObject:
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
    if isinstance(part, Thinking):
        if part.redacted:
            return {"type": "redacted_thinking", "data": part.signature}
        return {"type": "thinking", "thinking": part.text, "signature": part.signature}
    return {"type": "text", "text": part.text}


def _streamed(part: Part) -> tuple[JsonObject, list[dict[str, str]]]:
    """The block as it opens, and the deltas that fill it."""
    if isinstance(part, ToolCall):
        text = "" if part.broken_json is None and not part.arguments else argument_text(part)
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in ["", *pieces(text)]]
        return block_of(part) | {"input": {}}, deltas
    if isinstance(part, Thinking):
        if part.redacted:
            return block_of(part), []
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(part.text)]
        signed = {"type": "signature_delta", "signature": part.signature}
        return block_of(Thinking("", "")), [*deltas, signed]
    return block_of(Text("")), [
        {"type": "text_delta", "text": piece} for piece in pieces(part.text)
    ]


class AnthropicAnswer:
    def __init__(self) -> None:
        self._blocks: dict[int, JsonObject] = {}
        self._deltas: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        self._usage: JsonObject = {}
        self._stop_reason: str | None = None

    def take_body(self, body: JsonObject) -> None:
        self._stop_reason = body.get("stop_reason")
        self._usage = body.get("usage") or {}
        content = body["content"] or []
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        self._blocks = dict(enumerate(blocks))

    def take_event(self, event: JsonObject) -> None:
        match event.get("type"):
            case "message_start":
                self.take_body({"content": [], **event["message"]})
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                for key in ("text", "partial_json", "thinking", "signature"):
                    if piece := event["delta"].get(key):
                        self._deltas[event["index"], key].append(piece)
            case "message_delta":
                self._stop_reason = event["delta"].get("stop_reason")
                counts = event.get("usage") or {}  # Running totals, not increments.
                self._usage |= {key: count for key, count in counts.items() if count is not None}

    def completion(self) -> Completion:
        parts = tuple(part for index in self._blocks if (part := self._part(index)))
        return Completion(parts, _STOPS.get(self._stop_reason or ""))

    def usage(self) -> Usage:
        cached = ("cache_read_input_tokens", "cache_creation_input_tokens")
        return Usage.with_cache_apart(self._usage, "input_tokens", "output_tokens", *cached)

    def _part(self, index: int) -> Part | None:
        block = self._blocks[index]

        def whole(key: str) -> str:
            return "".join([block.get(key) or "", *self._deltas.get((index, key), ())])

        match block["type"]:
            case "text":
                return Text(whole("text"))
            case "thinking":
                return Thinking(whole("thinking"), whole("signature"))
            case "redacted_thinking":
                return Thinking("", whole("data"), redacted=True)
            case "tool_use" if text := whole("partial_json"):
                return call_from_text(whole("id"), whole("name"), text)
            case "tool_use":
                return call_from_text(whole("id"), whole("name"), as_text(block.get("input")))
        return None

"""Replies of the Responses API: written for the stand-in, and read from a real endpoint."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from secrets import token_hex
from time import time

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
from compare.core.wire.openai import replies as chat
from compare.core.wire.openai.requests import is_reasoning_model
from compare.core.wire.parts import argument_text, as_text, call_from_text, sign
from compare.core.wire.reading import Problem
from compare.core.wire.responses.requests import namespaced, thinking_of
from compare.core.wire.sse import event, pieces

OVERLOADED = chat.OVERLOADED
error_body = chat.error_body
_INCOMPLETE = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}
_Step = tuple[str, JsonObject]
LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_CUT_SHORT: dict[str, Stop] = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}


def as_sent(completion: Completion, prompt: Prompt) -> Completion:
    """The completion as this wire can carry it. A reasoning model reasons first, unless blocked."""
    parts = [part for part in completion.parts if part != Text("")]
    is_blocked = completion.stop == "refusal" and not parts
    has_thought = any(part.kind == "thinking" for part in parts)
    if is_reasoning_model(prompt.model) and not (has_thought or is_blocked):
        parts.insert(0, Thinking("", ""))
    return Completion(tuple(_filled(part, prompt) for part in parts), completion.stop)


def body(completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject:
    parts, asked = list(completion.parts), prompt.body
    why = _INCOMPLETE.get(completion.stop or "")
    if not why and all(part.kind == "thinking" for part in parts):
        parts.append(Text(""))
    output: list[JsonObject] = []
    places = namespaced(asked)
    for item in map(_item, parts):
        if place := places.get(item.get("name", "")):
            item["namespace"], item["name"] = place
        if output and item["type"] == output[-1]["type"] == "message":
            output[-1]["content"] += item["content"]  # Blocks of text are parts of one message.
        else:
            output.append(item)
    if why and output and "status" in output[-1]:
        output[-1]["status"] = "incomplete"
    return {
        "id": f"resp_{token_hex(24)}",
        "object": "response",
        "created_at": int(time()),
        "status": "incomplete" if why else "completed",
        "error": None,
        "incomplete_details": why and {"reason": why},
        "instructions": asked.get("instructions"),
        "max_output_tokens": asked.get("max_output_tokens"),
        "metadata": {},
        "model": prompt.model,
        "output": output,
        "parallel_tool_calls": asked.get("parallel_tool_calls") is not False,
        "previous_response_id": asked.get("previous_response_id"),
        "store": asked.get("store") is not False,
        "text": asked.get("text") or {"format": {"type": "text"}},
        "tool_choice": asked.get("tool_choice") or "auto",
        "tools": asked.get("tools") or [],
        "truncation": asked.get("truncation") or "disabled",
        "usage": {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {
                "cached_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    }


def stream(completion: Completion, prompt: Prompt, usage: Usage) -> Iterator[str]:
    """With no stop reason, the last item is left open and the stream just ends."""
    steps = list(_steps(body(completion, prompt, usage)))
    while not completion.stop and steps[-1][0].endswith((".done", "completed")):
        steps.pop()
    for number, (name, fields) in enumerate(steps):
        kind = f"response.{name}"
        yield event({"type": kind, **fields, "sequence_number": number}, kind)


def error_event(problem: Problem, position: int = 0) -> str:
    error = {"type": "service_unavailable_error", "code": "server_is_overloaded"}
    error = error_body(OVERLOADED, problem)["error"] | error
    return event({"type": "error", "error": error, "sequence_number": position}, "error")


def _filled(part: Part, prompt: Prompt) -> Part:
    if isinstance(part, ToolCall):
        return replace(part, id=part.id or f"call_{token_hex(12)}")
    if isinstance(part, Thinking):
        asked = "reasoning.encrypted_content" in str(prompt.body.get("include"))
        encrypted = asked or prompt.body.get("store") is False
        signature = (part.signature or sign(part.text)) if encrypted else ""
        return Thinking(part.text, signature, redacted=not part.text)
    return part


def _item(part: Part) -> JsonObject:
    if isinstance(part, ToolCall):
        return {
            "id": f"fc_{token_hex(24)}",
            "type": "function_call",
            "status": "completed",
            "call_id": part.id,
            "name": part.name,
            "arguments": argument_text(part),
        }
    if isinstance(part, Thinking):
        summary = [{"type": "summary_text", "text": part.text}] if part.text else []
        item = {"id": f"rs_{token_hex(24)}", "type": "reasoning", "summary": summary}
        return item | ({"encrypted_content": part.signature} if part.signature else {})
    return {
        "id": f"msg_{token_hex(24)}",
        "type": "message",
        "status": "completed",
        "role": "assistant",
        "content": [{"type": "output_text", "annotations": [], "logprobs": [], "text": part.text}],
    }


def _steps(response: JsonObject) -> Iterator[_Step]:
    unfinished: JsonObject = {"status": "in_progress", "output": []}
    unfinished |= {"incomplete_details": None, "usage": None}
    yield "created", {"response": response | unfinished}
    yield "in_progress", {"response": response | unfinished}
    empty = {"status": "in_progress", "arguments": "", "content": [], "summary": []}
    for index, item in enumerate(response["output"]):
        opening = {key: empty.get(key, value) for key, value in item.items()}
        yield "output_item.added", {"output_index": index, "item": opening}
        for name, fields in _filling(item):
            yield name, {"item_id": item["id"], "output_index": index, **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _filling(item: JsonObject) -> Iterator[_Step]:
    if item["type"] == "function_call":
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", {"delta": piece}
        yield "function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}
    for index, part in enumerate(item.get("content", ())):
        at = {"content_index": index, "logprobs": []}
        yield from _text_steps(part, "content_part", "output_text", at)
    for part in item.get("summary", ()):
        names = "reasoning_summary_part", "reasoning_summary_text"
        yield from _text_steps(part, *names, {"summary_index": 0})


def _text_steps(part: JsonObject, of_part: str, of_text: str, at: JsonObject) -> Iterator[_Step]:
    yield f"{of_part}.added", at | {"part": part | {"text": ""}}
    for piece in pieces(part["text"]):
        yield f"{of_text}.delta", at | {"delta": piece}
    yield f"{of_text}.done", at | {"text": part["text"]}
    yield f"{of_part}.done", at | {"part": part}


class ResponsesAnswer:
    def __init__(self) -> None:
        self._items: dict[int, JsonObject] = {}
        self._deltas: defaultdict[int, list[str]] = defaultdict(list)
        self._whole: JsonObject = {}

    def take_body(self, body: JsonObject) -> None:
        self._whole = body
        # Some servers leave the items out of a stream's last event.
        if output := body["output"]:
            self._items = dict(enumerate(output))
            self._deltas.clear()

    def take_event(self, event: JsonObject) -> None:
        kind, index = event.get("type", ""), event.get("output_index", 0)
        if kind in ("response.output_item.added", "response.output_item.done"):
            self._items[index] = event["item"]
            self._deltas.pop(index, None)
        elif kind.endswith(".delta"):
            self._deltas[index].append(event["delta"])
        elif kind in LAST_EVENTS:
            self.take_body({"output": [], "status": kind.partition(".")[2], **event["response"]})

    def completion(self) -> Completion:
        parts = tuple(part for index in self._items if (part := self._part(index)))
        return Completion(parts, self._stop(parts))

    def usage(self) -> Usage:
        return Usage.of_openai(self._whole.get("usage") or {}, "input_tokens", "output_tokens")

    def _stop(self, parts: tuple[Part, ...]) -> Stop | None:
        if self._whole.get("status") == "incomplete":
            return _CUT_SHORT.get((self._whole.get("incomplete_details") or {}).get("reason", ""))
        if self._whole.get("status") != "completed":
            return None
        if any(p.get("refusal") for item in self._items.values() for p in _content(item)):
            return "refusal"
        return "tool_use" if any(part.kind == "call" for part in parts) else "end"

    def _part(self, index: int) -> Part | None:
        item, streamed = self._items[index], "".join(self._deltas.get(index, ()))
        match item.get("type"):
            case "message":
                text = "".join(p.get("text") or p.get("refusal") or "" for p in _content(item))
                return Text(text + streamed) if text or streamed else None
            case "function_call":
                text = as_text(item.get("arguments")) + streamed
                return call_from_text(item.get("call_id") or "", item["name"], text)
            case "reasoning":
                return thinking_of(item | {"summary": [{"text": streamed}]} if streamed else item)
        return None


def _content(item: JsonObject) -> list[JsonObject]:
    content = item.get("content") or []
    return [{"text": content}] if isinstance(content, str) else content

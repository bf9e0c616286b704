"""`generateContent` replies: written for the stand-in, and read from a real endpoint."""

import json
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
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
from compare.core.wire.gemini.requests import camel, generation
from compare.core.wire.parts import as_text, call_from_text
from compare.core.wire.reading import Problem
from compare.core.wire.sse import pieces

OVERLOADED = 503
_SIGNATURE = b64encode(b"signed by the stand-in").decode()
_FINISH_REASONS = {"max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_STOPS: dict[str, Stop] = {"STOP": "end", "MAX_TOKENS": "max_tokens"}
_STOPS |= dict.fromkeys(_REFUSALS, "refusal")


def as_sent(completion: Completion, prompt: Prompt) -> Completion:
    """A call comes whole or not at all, and a thought only if the request asks for thoughts."""
    parts: list[Part] = []
    for part in completion.parts:
        if isinstance(part, ToolCall):
            if part.broken_json is None or completion.stop in ("tool_use", "end"):
                parts.append(replace(part, id=part.id or token_hex(4)))
        elif isinstance(part, Thinking):
            if part.text and _wants_thoughts(prompt):
                parts.append(Thinking(part.text, ""))
        elif part.text:
            parts.append(part)
    return Completion(tuple(parts), completion.stop)


def body(completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject:
    return _envelope(prompt, usage) | _candidate(_parts(completion, prompt), _ending(completion))


def stream(completion: Completion, prompt: Prompt, usage: Usage) -> Iterator[str]:
    """Text comes in pieces and the calls together. With no stop reason, the stream just ends."""
    envelope, parts = _envelope(prompt, usage), _parts(completion, prompt)
    calls = [part for part in parts if "functionCall" in part]
    chunks = [[part | {"text": piece}] for part in parts for piece in pieces(part.get("text", ""))]
    chunks += [calls] if calls else []
    candidates = [_candidate(chunk, {}) for chunk in chunks]
    if completion.stop or not chunks:
        ending = _ending(completion)
        is_plain = ending.get("finishReason", "STOP") == "STOP"
        candidates.append(_candidate([{"text": ""}] if is_plain else [], ending))
    for candidate in candidates:
        yield f"data: {json.dumps(candidate | envelope)}\r\n\r\n"


def error_body(status: int, problem: Problem) -> JsonObject:
    kind = _STATUSES.get(status, "INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
    error: JsonObject = {"code": status, "message": problem.message, "status": kind}
    if problem.retry_after:
        info = "type.googleapis.com/google.rpc.RetryInfo"
        error["details"] = [{"@type": info, "retryDelay": f"{problem.retry_after}s"}]
    return {"error": error}


def error_event(problem: Problem, position: int = 0) -> str:
    """Google breaks the stream's format here: the error is bare JSON, not an event."""
    return json.dumps(error_body(OVERLOADED, problem), indent=2) + "\n"


def _wants_thoughts(prompt: Prompt) -> bool:
    setting: Any = prompt.body
    for key in ("generationConfig", "thinkingConfig", "includeThoughts"):
        setting = camel(setting).get(key) if isinstance(setting, dict) else None
    return bool(setting)


def _malformed(completion: Completion) -> ToolCall | None:
    return next((call for call in completion.calls if call.broken_json is not None), None)


def _ending(completion: Completion) -> dict[str, str]:
    if call := _malformed(completion):
        message = f"Malformed function call: {call.name}({call.broken_json}"
        return {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}
    return {"finishReason": _FINISH_REASONS.get(completion.stop, "STOP")} if completion.stop else {}


def _parts(completion: Completion, prompt: Prompt) -> list[JsonObject]:
    """A model that thinks signs the first call of each reply."""
    parts: list[JsonObject] = []
    signature = {} if 0 < generation(prompt.model) < 2.5 else {"thoughtSignature": _SIGNATURE}
    for part in completion.parts:
        if isinstance(part, Text | Thinking):
            parts.append({"text": part.text} | ({"thought": True} if part.kind != "text" else {}))
        elif isinstance(part, ToolCall) and not _malformed(completion):
            call = {"name": part.name, "args": part.arguments, "id": part.id}
            parts.append({"functionCall": call, **signature})
            signature = {}
    return parts


def _candidate(parts: list[JsonObject], ending: dict[str, str]) -> JsonObject:
    content = ({"parts": parts} if parts else {}) | {"role": "model"}
    return {"candidates": [{"content": content, **ending, "index": 0}]}


def _envelope(prompt: Prompt, usage: Usage) -> JsonObject:
    return {
        "usageMetadata": {
            "promptTokenCount": usage.input_tokens,
            "candidatesTokenCount": usage.output_tokens,
            "totalTokenCount": usage.input_tokens + usage.output_tokens,
        },
        "modelVersion": prompt.model,
        "responseId": token_hex(11),
    }


class GeminiAnswer:
    def __init__(self) -> None:
        self._parts: list[JsonObject] = []
        self._usage: JsonObject = {}
        self._stop: Stop | None = None

    def take_body(self, body: JsonObject | list[JsonObject]) -> None:
        """Without `alt=sse`, a stream is one list of its events."""
        for event in body if isinstance(body, list) else [body]:
            self.take_event(event)

    def take_event(self, event: JsonObject) -> None:
        self._usage = event.get("usageMetadata") or self._usage
        if (event.get("promptFeedback") or {}).get("blockReason"):
            self._stop = "refusal"
        for candidate in event.get("candidates") or ():
            if not candidate.get("index"):
                self._parts += (candidate.get("content") or {}).get("parts") or ()
                self._stop = _STOPS.get(candidate.get("finishReason"), self._stop)

    def completion(self) -> Completion:
        parts: list[Part] = []
        for kind, run in groupby(self._parts, _kind):
            if kind == "call":
                parts += [
                    call_from_text(call.get("id") or "", call["name"], as_text(call.get("args")))
                    for call in (part["functionCall"] for part in run)
                ]
            elif text := "".join(part.get("text") or "" for part in run):
                parts.append(Thinking(text, "") if kind == "thought" else Text(text))
        calls = any(part.kind == "call" for part in parts)
        return Completion(tuple(parts), "tool_use" if calls and self._stop == "end" else self._stop)

    def usage(self) -> Usage:
        prompt, of_tools, said, thought, cached = (
            int(self._usage.get(f"{name}TokenCount") or 0)
            for name in ("prompt", "toolUsePrompt", "candidates", "thoughts", "cachedContent")
        )
        return Usage(prompt + of_tools, said + thought, cached)


def _kind(part: JsonObject) -> str:
    return "call" if part.get("functionCall") else "thought" if part.get("thought") else "text"

"""Converse replies: written for the stand-in as for a Claude model, and read from Bedrock."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from secrets import token_hex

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
from compare.core.wire.bedrock.frames import written
from compare.core.wire.parts import argument_text, as_text, call_from_text, sign
from compare.core.wire.reading import Problem
from compare.core.wire.sse import pieces

OVERLOADED = 503
_REASONS: dict[Stop, str] = {
    "end": "end_turn",
    "tool_use": "tool_use",
    "max_tokens": "max_tokens",
    "refusal": "content_filtered",
}
_ERROR_TYPES = {
    401: "UnrecognizedClient",
    403: "AccessDenied",
    404: "ResourceNotFound",
    408: "ModelTimeout",
    424: "ModelError",
    429: "Throttling",
    503: "ServiceUnavailable",
}
_STOPS = {reason: stop for stop, reason in _REASONS.items()}
_STOPS |= {"stop_sequence": "end", "model_context_window_exceeded": "max_tokens"}
_STOPS |= {"guardrail_intervened": "refusal"}
_Pieces = defaultdict[str, list[str]]


def as_sent(completion: Completion, prompt: Prompt) -> Completion:
    """The completion as this wire can carry it, with ids and signatures filled in."""
    parts: list[Part] = []
    for part in completion.parts:
        if isinstance(part, ToolCall):
            part = replace(part, id=part.id or f"tooluse_{token_hex(11)}")
            if completion.stop == "max_tokens" and not prompt.stream:
                part = replace(part, broken_json=None)
        elif isinstance(part, Thinking) and not part.signature:
            part = replace(part, signature=sign(part.text))
        if part != Text(""):
            parts.append(part)
    return Completion(tuple(parts), completion.stop)


def body(completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject:
    """A body holds arguments as an object, so a malformed call shows only in the stop reason."""
    parts, reason = completion.parts, completion.stop and _REASONS[completion.stop]
    if any(call.broken_json is not None for call in completion.calls):
        parts, reason = tuple(part for part in parts if part.kind != "call"), "malformed_tool_use"
    message = {"role": "assistant", "content": [_block(part) for part in parts]}
    return {"output": {"message": message}, "stopReason": reason, **_metadata(usage)}


def stream(completion: Completion, prompt: Prompt, usage: Usage) -> Iterator[bytes]:
    """With no stop reason, the last block is left open and the stream just ends."""
    yield written({"messageStart": {"role": "assistant"}})
    for index, part in enumerate(completion.parts):
        at = {"contentBlockIndex": index}
        if isinstance(part, ToolCall):
            start = {"toolUse": {"toolUseId": part.id, "name": part.name}}
            yield written({"contentBlockStart": at | {"start": start}})
        for delta in _deltas(part):
            yield written({"contentBlockDelta": at | {"delta": delta}})
        is_cut = completion.stop == "max_tokens" and getattr(part, "broken_json", None) is not None
        if index < len(completion.parts) - 1 or (completion.stop and not is_cut):
            yield written({"contentBlockStop": at})
    if completion.stop:
        yield written({"messageStop": {"stopReason": _REASONS[completion.stop]}})
        yield written({"metadata": _metadata(usage)})


def error_body(status: int, problem: Problem) -> JsonObject:
    return {"message": problem.message}


def error_headers(status: int, advice: dict[str, str]) -> dict[str, str]:
    """The error's type is in a header, and nothing says when to try again."""
    kind = _ERROR_TYPES.get(status, "InternalServer" if status >= 500 else "Validation")
    return {"x-amzn-errortype": f"{kind}Exception"}


def error_event(problem: Problem, position: int = 0) -> bytes:
    return written({"serviceUnavailableException": {"message": problem.message}})


def _metadata(usage: Usage) -> JsonObject:
    counts = {"inputTokens": usage.input_tokens, "outputTokens": usage.output_tokens}
    return {"usage": counts | {"totalTokens": sum(counts.values())}, "metrics": {"latencyMs": 0}}


def _block(part: Part) -> JsonObject:
    if isinstance(part, ToolCall):
        return {"toolUse": {"toolUseId": part.id, "name": part.name, "input": part.arguments}}
    if not isinstance(part, Thinking):
        return {"text": part.text}
    if part.redacted:
        return {"reasoningContent": {"redactedContent": part.signature}}
    return {"reasoningContent": {"reasoningText": {"text": part.text, "signature": part.signature}}}


def _deltas(part: Part) -> list[JsonObject]:
    if isinstance(part, ToolCall):
        text = "" if part.broken_json is None and not part.arguments else argument_text(part)
        return [{"toolUse": {"input": piece}} for piece in ["", *pieces(text)]]
    texts = [{"text": piece} for piece in pieces(part.text)]
    if not isinstance(part, Thinking):
        return texts
    if part.redacted:
        return [_block(part)]
    return [{"reasoningContent": delta} for delta in [*texts, {"signature": part.signature}]]


class BedrockAnswer:
    def __init__(self) -> None:
        self._blocks: dict[tuple[int, str], _Pieces] = {}
        self._usage: JsonObject = {}
        self._stop_reason: str | None = None

    def take_body(self, body: JsonObject) -> None:
        self._stop_reason, self._usage = body.get("stopReason"), body.get("usage") or {}
        for index, block in enumerate(body["output"]["message"]["content"]):
            self._add(index, block)

    def take_event(self, event: JsonObject) -> None:
        match event:
            case {"contentBlockStart": {"start": piece} as at}:
                self._add(at["contentBlockIndex"], piece)
            case {"contentBlockDelta": {"delta": piece} as at}:
                self._add(at["contentBlockIndex"], piece)
            case {"messageStop": ending}:
                self._stop_reason = ending.get("stopReason")
            case {"metadata": metadata}:
                self._usage = metadata.get("usage") or {}

    def completion(self) -> Completion:
        parts = (_part(kind, pieces) for (_, kind), pieces in self._blocks.items())
        said = tuple(part for part in parts if part != Text(""))
        return Completion(said, _STOPS.get(self._stop_reason or ""))

    def usage(self) -> Usage:
        cached = ("cacheReadInputTokens", "cacheWriteInputTokens")
        return Usage.with_cache_apart(self._usage, "inputTokens", "outputTokens", *cached)

    def _add(self, index: int, block: JsonObject) -> None:
        """Takes a whole block, its start or a delta: they have the same keys."""
        for kind in ("text", "toolUse", "reasoningContent"):
            if kind in block:
                fields = block if kind == "text" else block[kind].get("reasoningText", block[kind])
                pieces = self._blocks.setdefault((index, kind), defaultdict(list))
                for key, value in fields.items():
                    pieces[key].append(as_text(value))


def _part(kind: str, pieces: _Pieces) -> Part:
    def whole(key: str) -> str:
        return "".join(pieces[key])

    if kind == "text":
        return Text(whole("text"))
    if kind == "toolUse":
        return call_from_text(whole("toolUseId"), whole("name"), whole("input"))
    if data := whole("redactedContent"):
        return Thinking("", data, redacted=True)
    return Thinking(whole("text"), whole("signature"))

"""Read what a real Converse endpoint answered."""

from collections import defaultdict

from compare.core.evidence.messages import Completion, JsonObject, Part, Stop, Text, Thinking
from compare.core.wire.answers import Usage
from compare.core.wire.arguments import as_text, call_from_text

_STOPS: dict[str, Stop] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "tool_use": "tool_use",
    "max_tokens": "max_tokens",
    "model_context_window_exceeded": "max_tokens",
    "content_filtered": "refusal",
    "guardrail_intervened": "refusal",
}
_Pieces = defaultdict[str, list[str]]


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

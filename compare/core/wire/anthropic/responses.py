"""Read what a real Messages endpoint answered."""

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
    "refusal": "refusal",
}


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

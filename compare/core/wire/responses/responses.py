"""Read what a real Responses endpoint answered."""

from collections import defaultdict

from compare.core.evidence.messages import Completion, JsonObject, Part, Stop, Text
from compare.core.wire.answers import Usage
from compare.core.wire.arguments import as_text, call_from_text
from compare.core.wire.responses.requests import thinking_of

LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_CUT_SHORT: dict[str, Stop] = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}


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

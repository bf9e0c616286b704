"""Read what a real Chat Completions endpoint answered. Of several choices, the first counts."""

from dataclasses import dataclass, field
from typing import Any

from compare.core.evidence.messages import Completion, JsonObject, Part, Stop, Text, Thinking
from compare.core.wire.answers import Usage
from compare.core.wire.arguments import as_text, call_from_text

_STOPS: dict[str, Stop] = {
    "stop": "end",
    "eos": "end",
    "tool_calls": "tool_use",
    "function_call": "tool_use",
    "length": "max_tokens",
    "model_length": "max_tokens",
    "model_context_window_exceeded": "max_tokens",
    "content_filter": "refusal",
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

"""Read what a real Chat Completions endpoint answered. Of several choices, the first counts."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from compare.evidence.messages import Completion, Stop, Text
from compare.wire.answers import Usage
from compare.wire.arguments import call_from_text

_STOPS: dict[str, Stop] = {
    "tool_calls": "tool_use",
    "function_call": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}


@dataclass
class _Call:
    id: str = ""
    name: str = ""
    pieces: list[str] = field(default_factory=list)


class Response:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._calls: defaultdict[int, _Call] = defaultdict(_Call)
        self._usage: dict[str, Any] = {}
        self._finish_reason: str | None = None
        self._refused = False

    def take_body(self, body: dict[str, Any]) -> None:
        self._take(body["choices"][0], "message")
        self._usage = body.get("usage") or {}

    def take_event(self, event: dict[str, Any]) -> None:
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                self._take(choice, "delta")
        self._usage = event.get("usage") or self._usage

    def completion(self) -> Completion:
        text = "".join(self._pieces)
        calls = [call_from_text(c.id, c.name, "".join(c.pieces)) for c in self._calls.values()]
        stop = _STOPS.get(self._finish_reason, "end") if self._finish_reason else None
        if stop == "end":
            # A refusal and a forced call both finish with `stop`.
            stop = "refusal" if self._refused else "tool_use" if calls else "end"
        return Completion((*([Text(text)] if text else []), *calls), stop)

    def usage(self) -> Usage:
        details = self._usage.get("prompt_tokens_details") or {}
        return Usage(
            int(self._usage.get("prompt_tokens") or 0),
            int(self._usage.get("completion_tokens") or 0),
            int(details.get("cached_tokens") or 0),
            int(details.get("cache_write_tokens") or 0),
        )

    def _take(self, choice: dict[str, Any], key: str) -> None:
        said = choice.get(key) or {}
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self._refused |= bool(said.get("refusal"))
        self._pieces.append(said.get("content") or said.get("refusal") or "")
        for position, item in enumerate(said.get("tool_calls") or ()):
            call = self._calls[item.get("index", position) if key == "delta" else position]
            function = item.get("function") or {}
            call.id = item.get("id") or call.id
            call.name = function.get("name") or call.name
            # Some compatible servers send the arguments as an object.
            piece = function.get("arguments") or ""
            call.pieces.append(piece if isinstance(piece, str) else json.dumps(piece))

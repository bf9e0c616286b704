"""Read what a real `generateContent` endpoint answered."""

from itertools import groupby

from compare.core.evidence.messages import Completion, JsonObject, Part, Stop, Text, Thinking
from compare.core.wire.answers import Usage
from compare.core.wire.arguments import as_text, call_from_text

_REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_STOPS: dict[str, Stop] = {"STOP": "end", "MAX_TOKENS": "max_tokens"}
_STOPS |= dict.fromkeys(_REFUSALS, "refusal")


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

"""Read a Messages request, and note what Anthropic would refuse in it."""

import re
from itertools import takewhile
from typing import Any

from compare.core.evidence.messages import (
    JsonObject,
    Part,
    Prompt,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from compare.core.wire.parts import is_altered
from compare.core.wire.reading import MessageGroup, Reading

_MAX_BREAKPOINTS = 4
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")
_CHOICES = {"auto": "auto", "none": "none", "any": "required"}
# Valid blocks that the stand-in does not read: media, and the traffic of server-side tools.
_UNREAD = re.compile(
    r"image|document|search_result|container_upload|compaction|tool_reference"
    r"|fallback|mcp_tool_listing|\w+_tool_use|\w+_tool_result"
)
_ONLY_FROM = {
    "tool_use": "assistant",
    "thinking": "assistant",
    "redacted_thinking": "assistant",
    "tool_result": "user",
}


class AnthropicRequest(Reading):
    breakpoints = 0

    def read(self, body: JsonObject, *, counting: bool = False) -> Prompt:
        self._changes: list[tuple[str, str, JsonObject]] = []
        if self.history:
            body = self.history[0] | body | {"messages": self.history[1:]}
        self.model = self.required(body, "model", str)
        if not counting and self.required(body, "max_tokens", int) < 0:
            self.refuse("max_tokens: Input should be greater than or equal to 0")
        self.breakpoints += body.get("cache_control") is not None
        if body.get("system"):
            self._system(body["system"], "system")
        self._messages(self.required(body, "messages", list))
        self._pairs()
        if self.optional(body, "thinking", dict).get("type") == "enabled":
            self._dropped_thinking()
        tools = self._changed(self._tools(self.optional(body, "tools", list)))
        if self.breakpoints > _MAX_BREAKPOINTS:
            self.refuse(
                f"A maximum of {_MAX_BREAKPOINTS} blocks with cache_control may be provided. "
                f"Found {self.breakpoints}."
            )
        output = self.optional(self.optional(body, "output_config", dict), "format", dict)
        output = output or self.optional(body, "output_format", dict)
        self.stream |= self.optional(body, "stream", bool)
        choice = self._choice(self.optional(body, "tool_choice", dict), tools)
        return self.prompt(
            "anthropic", tools, choice, self.optional(output, "schema", dict) or None
        )

    def _system(self, content: Any, at: str) -> None:
        if isinstance(content, str):
            self.system.append(content)
        else:
            self.system += [
                p.text for p in self._content(content, "system", at) if p.kind == "text"
            ]

    def _messages(self, messages: list[Any]) -> None:
        for index, at, message in self.objects(messages, "messages"):
            role, content = self.required(message, "role", str, at), message.get("content")
            if "content" not in message:
                self.missing(f"{at}.content")
            elif role == "system":
                self._system(content, f"{at}.content")
            elif role == "user":
                if content in ("", []):
                    self.refuse(f"{at}: user messages must have non-empty content")
                self.add("user", index, self._content(content, role, f"{at}.content"))
            elif role == "assistant":
                if content in ("", []) and index < len(messages) - 1:
                    self.warnings.append(f"{at}: an empty assistant message in mid-history")
                self.add("assistant", index, self._content(content, role, f"{at}.content"))
            else:
                self.refuse(f'{at}.role: Unexpected role "{role}". Use "user" or "assistant".')
        if not self.turns:
            self.refuse("messages: at least one message is required")

    def _content(self, content: Any, role: str, at: str) -> list[Part]:
        if isinstance(content, str):
            return [self._text(content, at)] if content else []
        if not isinstance(content, list):
            self.mistyped(at, "array")
            return []
        blocks = (self._block(block, role, where) for _, where, block in self.objects(content, at))
        return [part for part in blocks if part]

    def _block(self, block: JsonObject, role: str, at: str) -> Part | None:
        kind = self.required(block, "type", str, at)
        self.breakpoints += block.get("cache_control") is not None
        if _ONLY_FROM.get(kind, role) != role:
            self.refuse(f"{at}: `{kind}` blocks can only be in `{_ONLY_FROM[kind]}` messages")
        match kind:
            case "text":
                return self._text(self.required(block, "text", str, at), at)
            case "tool_use":
                call_id = self.required(block, "id", str, at)
                if not _CALL_ID.fullmatch(call_id):
                    self.refuse(f"{at}.id: String should match pattern '^{_CALL_ID.pattern}$'")
                name = self.required(block, "name", str, at)
                return ToolCall(call_id, name, self.required(block, "input", dict, at))
            case "tool_result":
                return self._result(block, at)
            case "thinking":
                text = self.required(block, "thinking", str, at)
                signature = self.required(block, "signature", str, at)
                if not signature or is_altered(text, signature):
                    self.refuse(f"{at}: Invalid `signature` in `thinking` block")
                return Thinking(text, signature)
            case "redacted_thinking":
                return Thinking("", self.required(block, "data", str, at), redacted=True)
            case "tool_addition" | "tool_removal":
                self._changes.append((kind, at, self.required(block, "tool", dict, at)))
                return None
        if not _UNREAD.fullmatch(kind):
            self.refuse(f"{at}: Input tag '{kind}' found using 'type' does not match any tag")
        return None

    def _text(self, text: str, at: str) -> Text:
        if not text:
            self.refuse(f"{at}: text content blocks must be non-empty")
        elif text.isspace():
            self.refuse(f"{at}: text content blocks must contain non-whitespace text")
        return Text(text)

    def _result(self, block: JsonObject, at: str) -> ToolResult:
        text = block.get("content")
        if not isinstance(text, str):
            texts = []
            inner = self.optional(block, "content", list, at)
            for _, where, item in self.objects(inner, f"{at}.content"):
                self.breakpoints += item.get("cache_control") is not None
                if self.required(item, "type", str, where) == "text":
                    texts.append(self.required(item, "text", str, where))
                    if not texts[-1].strip():
                        self.warnings.append(f"{where}: a blank text block inside a tool result")
            text = "\n".join(texts)
        call_id = self.required(block, "tool_use_id", str, at)
        return ToolResult(call_id, text, self.optional(block, "is_error", bool, at))

    def _pairs(self) -> None:
        """Each turn's calls must be answered, once each, at the very start of the next."""
        earlier: set[str] = set()
        waiting: list[str] = []
        asked_at = 0
        for turn in [*self.turns, MessageGroup("user", 0, [])]:
            if turn.role == "assistant":
                waiting, asked_at = [p.id for p in turn.parts if p.kind == "call"], turn.index
                if len(set(waiting)) < len(waiting):
                    self.refuse(f"messages.{turn.index}: `tool_use` ids must be unique")
                if not earlier.isdisjoint(waiting):
                    self.warnings.append(f"messages.{turn.index}: a call id is used again")
                earlier.update(waiting)
            else:
                self._answers(turn, waiting, asked_at)
                waiting = []

    def _answers(self, turn: MessageGroup, waiting: list[str], asked_at: int) -> None:
        results = [part.call_id for part in turn.parts if part.kind == "result"]
        leading = results[: len(list(takewhile(lambda part: part.kind == "result", turn.parts)))]
        if unanswered := set(waiting).difference(leading):
            self.refuse(
                f"messages.{asked_at}: `tool_use` ids were found without `tool_result` blocks "
                f"immediately after: {', '.join(sorted(unanswered))}. Each `tool_use` block must "
                "have a corresponding `tool_result` block in the next message."
            )
        if unasked := set(results).difference(waiting):
            self.refuse(
                f"messages.{turn.index}: unexpected `tool_use_id` found in `tool_result` blocks: "
                f"{', '.join(sorted(unasked))}. Each `tool_result` block must have a "
                "corresponding `tool_use` block in the previous message."
            )
        if len(set(results)) < len(results):
            self.refuse(f"messages.{turn.index}: each tool_use must have a single result")

    def _dropped_thinking(self) -> None:
        """With thinking on, the reply that began the open tool loop has a thinking block."""
        opening = None
        for turn in self.turns:
            if turn.role == "assistant":
                opening = opening or turn
            elif not any(part.kind == "result" for part in turn.parts):
                opening = None
        if opening and not any(part.kind == "thinking" for part in opening.parts):
            self.warnings.append(f"messages.{opening.index}: the thinking block was dropped")

    def _tools(self, tools: list[Any]) -> tuple[ToolSpec, ...]:
        specs = []
        for _, at, tool in self.objects(tools, "tools"):
            self.breakpoints += tool.get("cache_control") is not None
            if tool.get("type") not in (None, "custom"):
                continue  # A server-side tool, which has no schema.
            name = self.required(tool, "name", str, at)
            if not _NAME.fullmatch(name):
                self.refuse(f"{at}.name: String should match pattern '^{_NAME.pattern}$'")
            schema = self.required(tool, "input_schema", dict, at)
            if self.required(schema, "type", str, f"{at}.input_schema") != "object":
                self.refuse(f"{at}.input_schema.type: Input should be 'object'")
            specs.append(ToolSpec(name, self.optional(tool, "description", str, at), schema))
        if len({spec.name for spec in specs}) < len(specs):
            self.refuse("tools: Tool names must be unique.")
        return tuple(specs)

    def _changed(self, declared: tuple[ToolSpec, ...]) -> tuple[ToolSpec, ...]:
        """Those that are offered after the messages have added some, and withdrawn others."""
        known = {tool.name: tool for tool in declared}
        withdrawn: set[str] = set()
        for kind, at, tool in self._changes:
            defined = self._tools([tool["definition"]]) if "definition" in tool else ()
            known |= {one.name: one for one in defined}
            names = {one.name for one in defined} or {self.optional(tool, "name", str, at)}
            withdrawn = withdrawn | names if kind == "tool_removal" else withdrawn - names
        return tuple(tool for name, tool in known.items() if name not in withdrawn)

    def _choice(self, choice: JsonObject, tools: tuple[ToolSpec, ...]) -> str:
        kind = self.required(choice, "type", str, "tool_choice") if choice else "auto"
        if kind == "tool":
            name = self.required(choice, "name", str, "tool_choice")
            if all(tool.name != name for tool in tools):
                self.refuse(f"tool_choice: Tool '{name}' not found in provided tools")
            return name
        if kind not in _CHOICES:
            self.refuse("tool_choice.type: Input should be 'auto', 'any', 'tool' or 'none'")
        return _CHOICES.get(kind, "auto")

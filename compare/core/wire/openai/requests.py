"""Read a Chat Completions request, and note what OpenAI would refuse in it."""

import re
from typing import Any

from compare.core.evidence.messages import (
    JsonObject,
    Part,
    Prompt,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from compare.core.wire.parts import call_from_text
from compare.core.wire.reading import TOOL_NAME, Reading

_REASONING = re.compile(r"o[1-9]|gpt-[5-9](?!.*-chat)")
_UNNAMED = "no id: "
_UNREAD = ("image_url", "input_audio", "file")


def is_reasoning_model(name: str) -> bool:
    return bool(_REASONING.match(name))


class OpenAIReading(Reading):
    """The wording and the checks that both of OpenAI's protocols have."""

    max_call_id = 40

    def missing(self, where: str) -> None:
        self.refuse(f"Missing required parameter: '{where}'.", where, "missing_required_parameter")

    def mistyped(self, where: str, expected: str) -> None:
        self.refuse(f"Invalid type for '{where}': expected {expected}.", where, "invalid_type")

    def place(self, at: str, index: int) -> str:
        return f"{at}[{index}]"

    def invalid(self, where: str, why: str, code: str = "invalid_value") -> None:
        self.refuse(f"Invalid '{where}': {why}", where, code)

    def call_id(self, holder: JsonObject, key: str, at: str) -> str:
        found = self.required(holder, key, str, at)
        if len(found) > (limit := self.max_call_id):
            why = f"string too long. Expected at most {limit} characters, got {len(found)}."
            self.invalid(f"{at}.{key}", why, "string_above_max_length")
        return found

    def function(self, function: JsonObject, at: str) -> ToolSpec:
        name = self.required(function, "name", str, at)
        if not TOOL_NAME.fullmatch(name):
            self.invalid(f"{at}.name", f"string does not match '^{TOOL_NAME.pattern}$'.")
        description = self.optional(function, "description", str, at)
        return ToolSpec(name, description, self.optional(function, "parameters", dict, at))

    def declared(self, name: str, tools: tuple[ToolSpec, ...]) -> str:
        if all(tool.name != name for tool in tools):
            self.invalid("tool_choice", f"no function named '{name}' is in 'tools'.")
        return name


class ChatRequest(OpenAIReading):
    def read(self, body: JsonObject, *, counting: bool = False) -> Prompt:
        self.model = self.required(body, "model", str)
        if is_reasoning_model(self.model) and body.get("max_tokens") is not None:
            self.refuse(
                "Unsupported parameter: 'max_tokens' is not supported with this model. "
                "Use 'max_completion_tokens' instead.",
                "max_tokens",
                "unsupported_parameter",
            )
        self._messages(self.required(body, "messages", list))
        tools = self._tools(self.optional(body, "tools", list))
        self.stream = self.optional(body, "stream", bool)
        if self.optional(body, "stream_options", dict) and not self.stream:
            self.warnings.append("stream_options: given without stream")
        if body.get("tools") == []:
            self.warnings.append("tools: an empty list")
        output = self.optional(self.optional(body, "response_format", dict), "json_schema", dict)
        choice = self._choice(body.get("tool_choice"), tools)
        return self.prompt("openai", tools, choice, self.optional(output, "schema", dict) or None)

    def _messages(self, messages: list[Any]) -> None:
        if not messages:
            self.invalid("messages", "empty array. Expected at least one item.", "empty_array")
        earlier: set[str] = set()
        waiting: set[str] = set()
        for index, at, message in self.objects(messages, "messages"):
            role = self.required(message, "role", str, at)
            if role == "tool":
                self.add("user", index, [self._result(message, at, waiting)])
                continue
            self._none_waiting(waiting, at)
            waiting = set()
            if role == "assistant":
                parts = self._assistant(message, at)
                ids = [part.id for part in parts if part.kind == "call"]
                waiting = set(ids)
                if len(waiting) < len(ids) or not earlier.isdisjoint(waiting):
                    self.warnings.append(f"{at}: a call id is used again")
                if not parts and index < len(messages) - 1:
                    self.warnings.append(f"{at}: an empty assistant message in mid-history")
                earlier |= waiting
                self.add("assistant", index, parts)
            elif role in ("user", "function"):
                self.add("user", index, [Text(text) for text in self._texts(message, at)])
            elif role in ("system", "developer"):
                self.system += self._texts(message, at)
            else:
                self.invalid(f"{at}.role", f"'{role}' is not a supported role.")
        self._none_waiting(waiting, "messages")

    def _none_waiting(self, waiting: set[str], at: str) -> None:
        if waiting:
            self.refuse(
                "An assistant message with 'tool_calls' must be followed by tool messages "
                "responding to each 'tool_call_id'. The following tool_call_ids did not have "
                f"response messages: {', '.join(sorted(waiting))}",
                at,
            )

    def _result(self, message: JsonObject, at: str, waiting: set[str]) -> ToolResult:
        call_id = self.call_id(message, "tool_call_id", at)
        # A server that gives its calls no ids can only match their results by order.
        unnamed = (known for known in waiting if known.startswith(_UNNAMED))
        call_id = call_id or min(unnamed, key=lambda known: (len(known), known), default="")
        if call_id not in waiting:
            self.refuse(
                "Invalid parameter: messages with role 'tool' must be a response to a preceding "
                "message with 'tool_calls'.",
                f"{at}.role",
            )
        waiting.discard(call_id)
        return ToolResult(call_id, "\n".join(self._texts(message, at)))

    def _assistant(self, message: JsonObject, at: str) -> list[Part]:
        if message.get("tool_calls") == []:
            why = "empty array. Expected at least one item."
            self.invalid(f"{at}.tool_calls", why, "empty_array")
        calls = self.optional(message, "tool_calls", list, at)
        parts: list[Part] = []
        if message.get("content") is not None or not (
            calls or message.get("function_call") or message.get("refusal")
        ):
            parts += [Text(text) for text in self._texts(message, at) if text]
        elif refusal := self.optional(message, "refusal", str, at):
            parts.append(Text(refusal))
        found = self.objects(calls, f"{at}.tool_calls")
        return parts + [self._call(call, where) for _, where, call in found]

    def _call(self, call: JsonObject, at: str) -> ToolCall:
        call_id = self.call_id(call, "id", at) or _UNNAMED + at
        self.required(call, "type", str, at)
        function = self.required(call, "function", dict, at)
        name = self.required(function, "name", str, f"{at}.function")
        text = self.required(function, "arguments", str, f"{at}.function")
        return call_from_text(call_id, name, text)

    def _texts(self, message: JsonObject, at: str) -> list[str]:
        content = message.get("content")
        if not isinstance(content, list):
            return [self.required(message, "content", str, at)]
        texts = []
        for _, where, part in self.objects(content, f"{at}.content"):
            kind = self.required(part, "type", str, where)
            if kind in ("text", "refusal"):
                texts.append(self.required(part, kind, str, where))
            elif kind not in _UNREAD:
                self.invalid(f"{where}.type", f"'{kind}' is not a supported content type.")
        return texts

    def _tools(self, tools: list[Any]) -> tuple[ToolSpec, ...]:
        specs = []
        for _, at, tool in self.objects(tools, "tools"):
            if self.required(tool, "type", str, at) == "custom":
                continue  # It takes free text, and has no schema.
            specs.append(self.function(self.required(tool, "function", dict, at), f"{at}.function"))
        return tuple(specs)

    def _choice(self, choice: Any, tools: tuple[ToolSpec, ...]) -> str:
        if choice is None:
            return "auto"
        if not tools:
            self.warnings.append("tool_choice: given without tools")
        if choice in ("auto", "none", "required"):
            return str(choice)
        if not isinstance(choice, dict):
            self.invalid("tool_choice", "expected 'none', 'auto', 'required' or an object.")
        elif self.required(choice, "type", str, "tool_choice") == "function":
            function = self.required(choice, "function", dict, "tool_choice")
            return self.declared(
                self.required(function, "name", str, "tool_choice.function"), tools
            )
        return "auto"

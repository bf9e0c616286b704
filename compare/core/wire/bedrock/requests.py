"""Read a Converse request, and note what Bedrock would refuse in it."""

import json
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
from compare.core.wire.parts import call_from_text, is_altered
from compare.core.wire.reading import TOOL_NAME, Reading

_CALL_ID = re.compile(r"[a-zA-Z0-9_.:-]{1,64}")
_ONLY_FROM = {"toolUse": "assistant", "reasoningContent": "assistant", "toolResult": "user"}


class BedrockRequest(Reading):
    def read(self, body: JsonObject, *, counting: bool = False) -> Prompt:
        if counting:
            body = self.required(self.required(body, "input", dict), "converse", dict, "input")
        for _, at, block in self.objects(self.optional(body, "system", list), "system"):
            if "text" in block:
                self.system.append(self._matching(block, "text", re.compile(r"(?s).+"), at))
        self._on_the_server: list[str] = []
        self._messages(self.optional(body, "messages", list))
        # A managed prompt holds its own messages.
        is_managed = "promptVariables" in body or ":prompt/" in self.model
        opens_wrongly = "nova" in self.model and self.turns and self.turns[0].role != "user"
        if opens_wrongly or not (self.turns or is_managed):
            self.refuse("A conversation must start with a user message.")
        config = self.optional(body, "toolConfig", dict)
        tools = self._tools(config) if body.get("toolConfig") is not None else ()
        if not config and any(p.kind in ("call", "result") for t in self.turns for p in t.parts):
            self.refuse(
                "The toolConfig field must be defined when using toolUse and toolResult content "
                "blocks."
            )
        output = body
        for key in ("outputConfig", "textFormat", "structure", "jsonSchema"):
            output = self.optional(output, key, dict)
        choice = self._choice(self.optional(config, "toolChoice", dict, "toolConfig"), tools)
        return self.prompt(
            "bedrock",
            tools,
            choice,
            call_from_text("", "", self.optional(output, "schema", str)).arguments or None,
        )

    def _matching(self, holder: JsonObject, key: str, pattern: re.Pattern[str], at: str) -> str:
        if not pattern.fullmatch(value := self.required(holder, key, str, at)):
            self.refuse(
                f"1 validation error detected: Value at '{at}.{key}' failed to satisfy "
                f"constraint: Member must satisfy regular expression pattern: {pattern.pattern}"
            )
        return value

    def _messages(self, messages: list[Any]) -> None:
        waiting: list[str] = []
        for index, at, message in self.objects(messages, "messages"):
            role = self._matching(message, "role", re.compile("user|assistant|system"), at)
            if not (content := self.required(message, "content", list, at)):
                self.refuse(
                    f"The content field in the Message object at {at} is empty. "
                    "Add a ContentBlock object to the content field and try again."
                )
            blocks = self.objects(content, f"{at}.content")
            parts = [part for _, where, block in blocks if (part := self._part(block, role, where))]
            if role == "system":
                self.system += [part.text for part in parts if part.kind == "text"]
                continue
            if self.turns and self.turns[-1].role == role:
                self.warnings.append(f"{at}: two messages of one role in a row")
            if role == "assistant":
                waiting += [part.id for part in parts if part.kind == "call"]
                self._unique(waiting, "toolUse", at)
            else:
                self._answers(parts, waiting, at)
                waiting = []
            self.add("assistant" if role == "assistant" else "user", index, parts)
        self._answers([], waiting, f"messages.{len(messages)}")

    def _unique(self, ids: list[str], kind: str, at: str) -> None:
        if twice := sorted({one for one in ids if ids.count(one) > 1}):
            self.refuse(
                f"The {kind} blocks at {at}.content contain duplicate Ids: {', '.join(twice)}"
            )

    def _answers(self, parts: list[Part], waiting: list[str], at: str) -> None:
        """All of a reply's calls must be answered at the start of the one next message."""
        results = [part.call_id for part in parts if part.kind == "result"]
        leading = results[: len(list(takewhile(lambda part: part.kind == "result", parts)))]
        self._unique(results, "toolResult", at)
        if unanswered := [call_id for call_id in waiting if call_id not in leading]:
            self.refuse(
                f"Expected toolResult blocks at {at}.content for the following Ids: "
                + ", ".join(unanswered)
            )
        if len(results) > len(waiting):
            self.refuse(
                f"The number of toolResult blocks at {at}.content exceeds the number of toolUse "
                "blocks of previous turn."
            )

    def _part(self, block: JsonObject, role: str, at: str) -> Part | None:
        kinds = [key for key, value in block.items() if value is not None]
        if len(kinds) != 1:
            self.refuse(f"ContentBlock object at {at} must set exactly one of its keys.")
            return None
        match block:
            case {"toolUse": {"type": "server_tool_use", "toolUseId": call_id}}:
                self._on_the_server.append(call_id)
                return None
            case {"toolResult": {"toolUseId": call_id}} if call_id in self._on_the_server:
                return None
        if _ONLY_FROM.get(kind := kinds[0], role) != role:
            self.refuse(f"{at}: {role} messages cannot contain {kind} blocks.")
        if kind == "text":
            if not (text := self.required(block, kind, str, at)).strip():
                self.refuse(
                    f"The text field in the ContentBlock object at {at} is blank. "
                    "Add text to the text field, and try again."
                )
            return Text(text)
        read = {
            "toolUse": self._call,
            "toolResult": self._result,
            "reasoningContent": self._thought,
        }
        if kind not in read:
            return None
        return read[kind](self.required(block, kind, dict, at), f"{at}.{kind}")

    def _call(self, use: JsonObject, at: str) -> Part:
        call_id = self._matching(use, "toolUseId", _CALL_ID, at)
        name = self._matching(use, "name", TOOL_NAME, at)
        return ToolCall(call_id, name, self._object(use, "input", at))

    def _object(self, holder: JsonObject, key: str, at: str) -> JsonObject:
        if isinstance(value := holder.get(key), dict):
            return value
        self.refuse(
            f"The format of the value at {at}.{key} is invalid. "
            "Provide a json object for the field and try again."
        )
        return {}

    def _result(self, result: JsonObject, at: str) -> Part:
        content, texts = self.required(result, "content", list, at), []
        for _, where, block in self.objects(content, f"{at}.content"):
            if "json" in block:
                texts.append(json.dumps(self._object(block, "json", where), ensure_ascii=False))
            elif "text" in block:
                texts.append(self.required(block, "text", str, where))
        is_error = result.get("status") == "error"
        if is_error and len(texts) == len(content) and not any(texts):
            self.refuse(f"The content field at {at} cannot be empty when status value is error.")
        call_id = self._matching(result, "toolUseId", _CALL_ID, at)
        return ToolResult(call_id, "\n".join(texts), is_error)

    def _thought(self, reasoning: JsonObject, at: str) -> Part:
        if data := self.optional(reasoning, "redactedContent", str, at):
            return Thinking("", data, redacted=True)
        given = self.required(reasoning, "reasoningText", dict, at)
        text = self.required(given, "text", str, at)
        if is_altered(text, signature := self.optional(given, "signature", str, at)):
            self.refuse(f"{at}: Invalid `signature` in `thinking` block")
        return Thinking(text, signature)

    def _tools(self, config: JsonObject) -> tuple[ToolSpec, ...]:
        specs: dict[str, ToolSpec] = {}
        if not (tools := self.required(config, "tools", list, "toolConfig")):
            self.refuse("toolConfig.tools: Member must have length greater than or equal to 1")
        for _, where, tool in self.objects(tools, "toolConfig.tools"):
            if not (spec := self.optional(tool, "toolSpec", dict, where)):
                continue  # A cache point, or a server-side tool.
            name = self._matching(spec, "name", TOOL_NAME, at := f"{where}.toolSpec")
            if name in specs:
                self.refuse(f"The tool {name} is already defined at {where}.")
            if spec.get("description") == "":
                self.refuse(f"{at}.description: Member must have length greater than or equal to 1")
            holder = self.required(spec, "inputSchema", dict, at)
            schema = self._object(holder, "json", f"{at}.inputSchema")
            specs[name] = ToolSpec(name, self.optional(spec, "description", str, at), schema)
        return tuple(specs.values())

    def _choice(self, choice: JsonObject, tools: tuple[ToolSpec, ...]) -> str:
        if not (named := self.optional(choice, "tool", dict, "toolConfig.toolChoice")):
            return "required" if "any" in choice else "auto"
        name = self.required(named, "name", str, "toolConfig.toolChoice.tool")
        if all(tool.name != name for tool in tools):
            self.warnings.append(f"toolConfig.toolChoice: no tool is named {name}")
        return name

"""Read a `generateContent` request, and note what Google would refuse in it."""

import json
import re
from collections.abc import Iterator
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
from compare.core.wire.reading import Reading, Role

_WRAPPERS = ("output", "result", "return_value", "content", "error")
"""A result must be an object, so clients put anything else under one of these keys."""
_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
_ROLES: dict[str, Role] = {"model": "assistant", "user": "user", "function": "user", "tool": "user"}
_VERTEX = re.compile("/(publishers|endpoints)/")
_CHOICES = {"NONE": "none", "ANY": "required"}
_COUNTS_DIFFER = (
    "Please ensure that the number of function response parts is equal to the number of "
    "function call parts of the function call turn."
)


def camel(holder: JsonObject) -> JsonObject:
    """Google's JSON takes each key in snake case too, and null for a field that is not set."""
    return {
        re.sub(r"_([a-z])", lambda found: found[1].upper(), key): value
        for key, value in holder.items()
        if value is not None
    }


def json_schema(schema: Any) -> Any:
    """The JSON Schema for one in Gemini's dialect of OpenAPI."""
    if not isinstance(schema, dict):
        return schema
    plain = camel(schema)
    if isinstance(kind := plain.get("type"), str):
        plain["type"] = [kind.lower(), "null"] if plain.pop("nullable", False) else kind.lower()
    if "items" in plain:
        plain["items"] = json_schema(plain["items"])
    if isinstance(plain.get("anyOf"), list):
        plain["anyOf"] = [json_schema(choice) for choice in plain["anyOf"]]
    if isinstance(plain.get("properties"), dict):
        plain["properties"] = {k: json_schema(v) for k, v in plain["properties"].items()}
    return plain


def _foreign_keys(schema: Any) -> Iterator[str]:
    """Of JSON Schema, which Gemini's dialect lacks."""
    if isinstance(schema, dict):
        yield from (key for key in ("additionalProperties", "$schema") if key in schema)
        fields, choices = schema.get("properties"), schema.get("anyOf")
        inner = [schema.get("items"), *(choices if isinstance(choices, list) else ())]
        for one in (*inner, *(fields.values() if isinstance(fields, dict) else ())):
            yield from _foreign_keys(one)


def result_of(call_id: str, name: str, response: JsonObject) -> ToolResult:
    # The Vercel AI SDK repeats the function's name beside `content`.
    keys = [key for key in response if (key, response[key]) != ("name", name)]
    wrapper = keys[0] if len(keys) == 1 and keys[0] in _WRAPPERS else None
    value = response[wrapper] if wrapper else response
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return ToolResult(call_id, text, wrapper == "error" and bool(value))


def generation(model: str) -> float:
    """2.5 for `gemini-2.5-flash`, and 0 for a name that does not say."""
    found = re.search(r"gemini-(\d+(?:\.\d+)?)", model)
    return float(found[1]) if found else 0


class GeminiRequest(Reading):
    def read(self, body: JsonObject, *, counting: bool = False) -> Prompt:
        body = camel(body)
        if counting:
            body = camel(self.optional(body, "generateContentRequest", dict)) or body
        if body.get("cachedContent"):
            self.refuse(
                "cachedContent: the stand-in keeps no caches. "
                "Send the instruction, the tools and the whole conversation in the request."
            )
        for _, at, part in self._listed(self.optional(body, "systemInstruction", dict), "parts"):
            self.system.append(self.optional(part, "text", str, at))
        self._contents(body, counting=counting)
        config = camel(self.optional(body, "generationConfig", dict))
        schema = config.get("responseJsonSchema") or json_schema(config.get("responseSchema"))
        tools = self._tools(body)
        choice = self._choice(camel(self.optional(body, "toolConfig", dict)), tools)
        return self.prompt("gemini", tools, choice, schema if isinstance(schema, dict) else None)

    def place(self, at: str, index: int) -> str:
        return f"{at}[{index}]"

    def _listed(
        self, holder: JsonObject, key: str, at: str = ""
    ) -> list[tuple[int, str, JsonObject]]:
        """One object may stand for a list of one."""
        given = holder.get(key)
        items = [given] if isinstance(given, dict) else self.optional(holder, key, list, at)
        found = self.objects(items, f"{at}.{key}" if at else key)
        return [(index, where, camel(item)) for index, where, item in found]

    def _contents(self, body: JsonObject, *, counting: bool) -> None:
        self._waiting: list[ToolCall] = []
        self._calls = 0
        self._unsigned: list[str] = []
        contents = self._listed(body, "contents")
        is_strict = generation(self.model) >= 3.6
        if not contents:
            self.refuse("* GenerateContentRequest.contents: contents is not specified")
        for index, at, content in contents:
            named = self.optional(content, "role", str, at).lower() or "user"
            if is_strict and named in ("function", "tool"):
                self.refuse(
                    f"Role '{named}' is not supported. Please use a valid role: user, model."
                )
            if not (role := _ROLES.get(named)):
                self.refuse("Please use a valid role: user, model.")
            if not (parts := self._listed(content, "parts", at)):
                self.refuse(
                    f"* GenerateContentRequest.{at}.parts: contents.parts must not be empty."
                )
            self._content(role or "user", index, parts)
        if is_strict and not counting and self.turns and self.turns[-1].role == "assistant":
            self.refuse("Requests ending with a model turn are not supported.")
        if self._waiting and self.turns[-1].role == "user":
            self.refuse(_COUNTS_DIFFER)
        elif self._waiting:
            self.warnings.append("contents: the last call has no response")
        if self._unsigned and generation(self.model) >= 3:
            self.refuse(
                "Function call is missing a thought_signature in functionCall parts. This is "
                f"required for tools to work correctly. Additional data, {self._unsigned[0]}."
            )

    def _content(self, role: Role, index: int, parts: list[tuple[int, str, JsonObject]]) -> None:
        follows = self.turns[-1].role if self.turns else None
        answers = any("functionResponse" in part for _, _, part in parts)
        if self._waiting and not answers and "user" in (role, follows):
            self.refuse(_COUNTS_DIFFER)
            self._waiting = []
        elif self._waiting and follows == "user":
            self.warnings.append(f"contents[{index}]: one turn's responses are split up")
        if role == "user" and any("text" in part for _, _, part in parts):
            self._unsigned = []  # Only the calls since the user last spoke are checked.
        read = (self._part(part, at, index) for _, at, part in parts)
        self.add(role, index, [part for part in read if part])

    def _part(self, part: JsonObject, at: str, index: int) -> Part | None:
        if "functionCall" in part:
            return self._call(part, at, index)
        if "functionResponse" in part:
            return self._result(self.required(part, "functionResponse", dict, at), at)
        if not part:
            self.refuse(f"* GenerateContentRequest.{at}.data: one field must be initialized")
        if not (text := self.optional(part, "text", str, at)):
            return None
        return Thinking(text, "") if part.get("thought") else Text(text)

    def _call(self, part: JsonObject, at: str, index: int) -> ToolCall:
        given, at = self.required(part, "functionCall", dict, at), f"{at}.functionCall"
        call = ToolCall(
            self.optional(given, "id", str, at) or f"call_{self._calls}",
            self.required(given, "name", str, at),
            self.optional(given, "args", dict, at),
        )
        if not self.turns:
            self.refuse(
                "Please ensure that function call turn comes immediately after a user turn or "
                "after a function response turn."
            )
        if not self._waiting and not part.get("thoughtSignature"):
            self._unsigned.append(f"function call `default_api:{call.name}`, position {index + 1}")
        self._calls += 1
        self._waiting.append(call)
        return call

    def _result(self, given: JsonObject, at: str) -> Part:
        """Ids are optional, so a response without one answers the first open call of its name."""
        at = f"{at}.functionResponse"
        call_id, name = self.optional(given, "id", str, at), self.required(given, "name", str, at)
        if self._waiting:
            call = min(self._waiting, key=lambda call: (call.id != call_id, call.name != name))
            self._waiting.remove(call)
            call_id = call.id
        else:
            self.refuse(
                "Please ensure that function response turn comes immediately after a function "
                "call turn, and has as many parts as that turn has calls."
            )
        return result_of(call_id, name, self.optional(given, "response", dict, at))

    def _tools(self, body: JsonObject) -> tuple[ToolSpec, ...]:
        specs: dict[str, ToolSpec] = {}
        for _, where, tool in self._listed(body, "tools"):
            for _, at, declared in self._listed(tool, "functionDeclarations", where):
                name = self.required(declared, "name", str, at)
                if not _NAME.fullmatch(name):
                    self.refuse(f"* GenerateContentRequest.{at}.name: Invalid function name.")
                if name in specs:
                    self.refuse(f"Duplicate function declaration found: {name}")
                in_dialect = json_schema(self.optional(declared, "parameters", dict, at))
                # Vertex AI's schemas have more fields than the Gemini API's.
                for key in () if _VERTEX.search(self.path) else _foreign_keys(in_dialect):
                    self.refuse(
                        f'Invalid JSON payload received. Unknown name "{key}" at '
                        f"'{at}.parameters': Cannot find field."
                    )
                schema = self.optional(declared, "parametersJsonSchema", dict, at) or in_dialect
                description = self.optional(declared, "description", str, at)
                specs[name] = ToolSpec(name, description, schema or {"type": "object"})
        return tuple(specs.values())

    def _choice(self, config: JsonObject, tools: tuple[ToolSpec, ...]) -> str:
        calling = camel(self.optional(config, "functionCallingConfig", dict))
        choice = _CHOICES.get(str(calling.get("mode", "")).upper(), "auto")
        allowed = self.optional(calling, "allowedFunctionNames", list)
        named = [tool.name for tool in tools if tool.name in allowed]
        return named[0] if choice == "required" and len(named) == 1 else choice

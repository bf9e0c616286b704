"""Read a Responses request, and note what OpenAI would refuse in it."""

from dataclasses import replace
from typing import Any

from compare.core.evidence.messages import JsonObject, Prompt, Text, Thinking, ToolResult, ToolSpec
from compare.core.wire.openai.requests import OpenAIReading
from compare.core.wire.parts import call_from_text
from compare.core.wire.reading import Problem

_UNREAD = ("input_image", "input_file", "input_audio")
ID_PREFIXES = {"message": "msg", "function_call": "fc", "reasoning": "rs"}
_CHAT_ONLY = ("messages", "max_tokens", "max_completion_tokens", "response_format")


def input_items(body: JsonObject) -> list[Any]:
    sent = body.get("input")
    if isinstance(sent, str):
        return [{"role": "user", "content": sent}]
    return sent if isinstance(sent, list) else []


def namespaced(body: JsonObject) -> dict[str, tuple[str, str]]:
    """The namespace and name of each tool in one. Tools that share a name go by `SPACE__NAME`."""

    def tools_of(holder: Any) -> list[JsonObject]:
        tools = holder.get("tools") if isinstance(holder, dict) else None
        return [tool for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []

    outer = [tool for holder in (body, *input_items(body)) for tool in tools_of(holder)]
    places = dict.fromkeys(
        (str(space.get("name")), str(tool.get("name")))
        for space in outer
        for tool in tools_of(space)
    )
    names = [name for _, name in places]
    names += [str(tool.get("name")) for tool in outer if not tools_of(tool)]
    return {at[1] if names.count(at[1]) == 1 else "__".join(at): at for at in places}


def thinking_of(item: JsonObject) -> Thinking:
    """A reasoning item with nothing to read counts as redacted."""
    parts = item.get("summary") or item.get("content")
    texts = (p.get("text") for p in parts if isinstance(p, dict)) if isinstance(parts, list) else ()
    text = "\n\n".join(text for text in texts if isinstance(text, str))
    return Thinking(text, str(item.get("encrypted_content") or ""), redacted=not text)


def truncated(prompt: Prompt) -> Prompt | None:
    """Without its oldest turn, if the request lets the server drop what does not fit."""
    if prompt.body.get("truncation") == "auto":
        for index, message in enumerate(prompt.messages):
            said = tuple(part for part in message.parts if part.kind == "text")
            if index and message.role == "user" and said:
                kept = (replace(message, parts=said), *prompt.messages[index + 1 :])
                return replace(prompt, messages=kept)
    return None


class ResponsesRequest(OpenAIReading):
    max_call_id = 64

    def read(self, body: JsonObject, *, counting: bool = False) -> Prompt:
        # A stored prompt may hold the model and the input.
        is_stored = bool(self.optional(body, "prompt", dict))
        self.model = (self.optional if is_stored else self.required)(body, "model", str)
        self._names = {place: name for name, place in namespaced(body).items()}
        for name in _CHAT_ONLY:
            if body.get(name) is not None:
                self.refuse(f"Unknown parameter: '{name}'.", name, "unknown_parameter")
        if body.get("conversation") and body.get("previous_response_id"):
            self.invalid("conversation", "it cannot be used with `previous_response_id`.")
        self._temperature(body.get("temperature"))
        if instructions := self.optional(body, "instructions", str):
            self.system.append(instructions)
        if not isinstance(body.get("input"), str):
            self.optional(body, "input", list)
        if body.get("truncation") not in (None, "auto", "disabled"):
            self.invalid("truncation", "expected 'auto' or 'disabled'.")
        items = input_items(body) if self.history is None else self.history
        if not (items or is_stored):
            self.missing("input")
        tools = self._tools(self.optional(body, "tools", list), "tools")
        found = list(self.objects(items, "input"))
        for index, at, item in found:
            tools += self._item(index, at, item)
        self._ids(found, stored=body.get("store") is not False)
        self._pairs(found)
        output = self.optional(self.optional(body, "text", dict), "format", dict)
        self.stream = self.optional(body, "stream", bool)
        choice = self._choice(body.get("tool_choice"), tools)
        return self.prompt(
            "responses", tools, choice, self.optional(output, "schema", dict) or None
        )

    def _temperature(self, value: Any) -> None:
        if isinstance(value, int | float) and not 0 <= value <= 2:
            code = "decimal_below_min_value" if value < 0 else "decimal_above_max_value"
            self.invalid("temperature", f"expected a value from 0 to 2, but got {value}.", code)

    def _item(self, index: int, at: str, item: JsonObject) -> tuple[ToolSpec, ...]:
        """Add the item to the history, and return any tools that it declares."""
        match self.optional(item, "type", str, at) or "message":
            case "message":
                self._message(index, at, item)
            case "function_call":
                call_id = self.call_id(item, "call_id", at)
                name = self.required(item, "name", str, at)
                name = self._names.get((self.optional(item, "namespace", str, at), name), name)
                text = self.required(item, "arguments", str, at)
                self.add("assistant", index, [call_from_text(call_id, name, text)])
            case "function_call_output":
                text = "\n".join(self._texts(item, "output", at, ("input_text",)))
                self.add("user", index, [ToolResult(self.call_id(item, "call_id", at), text)])
            case "reasoning":
                self.required(item, "summary", list, at)
                self.add("assistant", index, [thinking_of(item)])
            case "additional_tools":
                return self._tools(self.required(item, "tools", list, at), f"{at}.tools")
        return ()

    def _message(self, index: int, at: str, item: JsonObject) -> None:
        role = self.required(item, "role", str, at)
        kinds = ("output_text", "refusal") if role == "assistant" else ("input_text",)
        texts = self._texts(item, "content", at, kinds)
        if role == "assistant":
            self.add("assistant", index, [Text(text) for text in texts if text])
        elif role == "user":
            self.add("user", index, [Text(text) for text in texts])
        elif role in ("system", "developer"):
            self.system += texts
        else:
            self.invalid(f"{at}.role", f"'{role}' is not a supported role.")

    def _texts(self, item: JsonObject, key: str, at: str, kinds: tuple[str, ...]) -> list[str]:
        if not isinstance(item.get(key), list):
            return [self.required(item, key, str, at)]
        texts = []
        for _, where, part in self.objects(item[key], f"{at}.{key}"):
            kind = self.required(part, "type", str, where)
            if kind in kinds:
                texts.append(self.required(part, kind.rpartition("_")[2], str, where))
            elif kind not in _UNREAD:
                self.invalid(f"{where}.type", f"'{kind}' is not one of {', '.join(kinds)}.")
        return texts

    def _ids(self, found: list[tuple[int, str, JsonObject]], *, stored: bool) -> None:
        seen: set[str] = set()
        for position, (_, at, item) in enumerate(found):
            if not (item_id := self.optional(item, "id", str, at)):
                continue
            prefix = ID_PREFIXES.get(str(item.get("type")), "")
            if not item_id.startswith(prefix):
                self.invalid(f"{at}.id", f"Expected an ID that begins with '{prefix}'.")
            if item_id in seen:
                self.refuse(
                    f"Duplicate item found with id {item_id}. "
                    "Remove duplicate items from your input and try again.",
                    "input",
                )
            seen.add(item_id)
            if item.get("type") == "reasoning":
                following = found[position + 1][2] if position + 1 < len(found) else {}
                self._reasoning(item, following, at, stored=stored)

    def _reasoning(self, item: JsonObject, following: JsonObject, at: str, *, stored: bool) -> None:
        if not stored and not item.get("encrypted_content"):
            message = (
                f"Item with id '{item['id']}' not found. Items are not persisted when `store` is "
                "set to false. Try again with `store` set to true, or remove this item from your "
                "input."
            )
            self.problems.append(Problem(message, "input", status=404))
        role, kind = following.get("role"), following.get("type")
        from_model = role == "assistant" if role else kind not in (None, "function_call_output")
        # In the recorded refusal, the message that followed had come back without its id.
        if not from_model or (stored and role and not following.get("id")):
            self.refuse(
                f"Item '{item['id']}' of type 'reasoning' was provided without its required "
                "following item.",
                "input",
            )
        elif stored and not following.get("id"):
            self.warnings.append(f"{at}: the item that followed this reasoning has lost its id")

    def _pairs(self, found: list[tuple[int, str, JsonObject]]) -> None:
        """The items that `previous_response_id` stands for count like any others."""
        waiting: list[str] = []
        earlier: set[str] = set()
        for _, at, item in found:
            call_id = str(item.get("call_id"))
            if item.get("type") == "function_call":
                if call_id in earlier:
                    self.warnings.append(f"{at}: a call id is used again")
                waiting.append(call_id)
                earlier.add(call_id)
            elif item.get("type") == "function_call_output":
                if call_id not in earlier:
                    self.refuse(
                        f"No tool call found for function call output with call_id {call_id}.",
                        "input",
                    )
                elif call_id not in waiting:
                    self.warnings.append(f"{at}: a second output for one call")
                waiting = [other for other in waiting if other != call_id]
        for call_id in waiting:
            self.refuse(f"No tool output found for function call {call_id}.", "input")

    def _tools(self, tools: list[Any], where: str) -> tuple[ToolSpec, ...]:
        specs = []
        for _, at, tool in self.objects(tools, where):
            if (kind := self.required(tool, "type", str, at)) == "function":
                specs.append(self.function(tool, at))
            elif kind == "namespace":
                space = self.required(tool, "name", str, at)
                for one in self._tools(self.required(tool, "tools", list, at), f"{at}.tools"):
                    specs.append(replace(one, name=self._names.get((space, one.name), one.name)))
        return tuple(specs)

    def _choice(self, choice: Any, tools: tuple[ToolSpec, ...]) -> str:
        if isinstance(choice, dict) and choice.get("type") == "function":
            return self.declared(self.required(choice, "name", str, "tool_choice"), tools)
        if isinstance(choice, dict):
            return "required" if choice.get("mode") == "required" else "auto"
        if choice not in (None, "auto", "none", "required"):
            self.invalid("tool_choice", "expected 'none', 'auto', 'required' or an object.")
            return "auto"
        return choice or "auto"

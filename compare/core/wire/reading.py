"""One pass over a request that gathers both its content and what is wrong with it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from compare.core.evidence.messages import JsonObject, Message, Part, Prompt, ToolSpec
from compare.shared.protocol import Wire

T = TypeVar("T")
Role = Literal["user", "assistant"]

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_KINDS = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}


@dataclass(frozen=True)
class Problem:
    message: str
    param: str | None = None
    code: str | None = None
    status: int = 400
    retry_after: str | None = None
    """Seconds, for a wire that names the wait in the error's body."""


@dataclass
class MessageGroup:
    """Consecutive messages of one role, and the index of the first."""

    role: Role
    index: int
    parts: list[Part]


@dataclass
class Reading:
    """A wrong field is noted and read as empty, so a refused request can still be shown."""

    model: str = ""
    stream: bool = False
    """These two begin as the request's path says them. Other wires read them from the body."""
    path: str = ""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    system: list[str] = field(default_factory=list)
    turns: list[MessageGroup] = field(default_factory=list)
    history: list[Any] | None = None
    """The whole input, when the request names a part of it that the server kept."""

    def read(self, body: JsonObject, *, counting: bool = False) -> Prompt:
        raise NotImplementedError

    def refuse(self, message: str, param: str | None = None, code: str | None = None) -> None:
        self.problems.append(Problem(message, param, code))

    def missing(self, where: str) -> None:
        self.refuse(f"{where}: Field required", where)

    def mistyped(self, where: str, expected: str) -> None:
        self.refuse(f"{where}: Input should be a valid {expected}", where)

    def required(self, holder: JsonObject, key: str, kind: type[T], at: str = "") -> T:
        value = holder.get(key)
        if type(value) is kind:
            return value
        where = f"{at}.{key}" if at else key
        if key in holder:
            self.mistyped(where, _KINDS[kind])
        else:
            self.missing(where)
        return kind()

    def optional(self, holder: JsonObject, key: str, kind: type[T], at: str = "") -> T:
        return kind() if holder.get(key) is None else self.required(holder, key, kind, at)

    def place(self, at: str, index: int) -> str:
        return f"{at}.{index}"

    def objects(self, items: list[Any], at: str) -> Iterator[tuple[int, str, JsonObject]]:
        for index, item in enumerate(items):
            if isinstance(item, dict):
                yield index, self.place(at, index), item
            else:
                self.mistyped(self.place(at, index), "object")

    def add(self, role: Role, index: int, parts: list[Part]) -> None:
        if self.turns and self.turns[-1].role == role:
            self.turns[-1].parts.extend(parts)
        else:
            self.turns.append(MessageGroup(role, index, parts))

    def prompt(
        self, wire: Wire, tools: tuple[ToolSpec, ...], choice: str, schema: JsonObject | None
    ) -> Prompt:
        system = "\n\n".join(self.system)
        messages = tuple(Message(turn.role, tuple(turn.parts)) for turn in self.turns)
        return Prompt(wire, self.model, system, messages, tools, self.stream, choice, schema)

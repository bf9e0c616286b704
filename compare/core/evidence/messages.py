"""Requests and replies in a form that is the same on every wire."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from compare.shared.protocol import Wire

JsonObject = dict[str, Any]
"""JSON whose fields others choose, such as a provider's body or a tool's arguments."""


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Thinking:
    """A signed thinking block. A redacted one has no text, and its data as the signature."""

    text: str
    signature: str
    redacted: bool = False
    kind: Literal["thinking"] = "thinking"


@dataclass(frozen=True)
class ToolCall:
    id: str
    """Leave it empty in a responder's reply, and the stand-in gives it a new one."""
    name: str
    arguments: JsonObject
    broken_json: str | None = None
    """The argument text as sent, when it is not a JSON object.

    An unstreamed Anthropic reply cannot carry such text, and carries `arguments` instead.
    """
    kind: Literal["call"] = "call"


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False
    kind: Literal["result"] = "result"


Part = Text | Thinking | ToolCall | ToolResult


@dataclass(frozen=True)
class Message:
    """Tool results count as the user's. Consecutive messages of one role are merged."""

    role: Literal["user", "assistant"]
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: JsonObject
    """A JSON Schema for an object."""


@dataclass(frozen=True)
class Prompt:
    """One request for a completion."""

    wire: Wire
    model: str
    system: str
    """All system and developer text, wherever in the request it stood."""
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    stream: bool = False
    tool_choice: str = "auto"
    """`auto`, `none`, `required`, or the name of the tool that must be called."""
    output_schema: JsonObject | None = None
    """The JSON Schema that the reply's text must follow, if the request gives one."""
    body: JsonObject = field(default_factory=dict, compare=False, repr=False)
    """The request as it was sent, for fields that only some servers know."""


Stop = Literal["end", "tool_use", "max_tokens", "refusal"]


@dataclass(frozen=True)
class Completion:
    parts: tuple[Part, ...]
    stop: Stop | None
    """None when a stream ended before it gave a stop reason, or the reason is not a known one."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


@dataclass(frozen=True)
class HttpFailure:
    """Answer with this status and the provider's error body for it."""

    status: int
    message: str = ""
    headers: dict[str, str] = field(default_factory=lambda: {"retry-after-ms": "1"})
    code: str | None = None
    """The error's `code`, on the wires that have one."""
    refused: bool = False
    """The request itself was at fault, and would be refused again."""
    param: str | None = None
    """The field that the error blames, on the wires that name one."""
    body: JsonObject | None = None
    """In place of the provider's, for a server that has its own."""


@dataclass(frozen=True)
class Hang:
    """Send nothing, until the client gives up."""

    keep_alive: bool = False
    """Open the stream, and send only comments, so that no timeout between bytes ends it."""


@dataclass(frozen=True)
class BrokenStream:
    """Stream the parts, leave the last one open and give no stop reason.

    Then end the response cleanly (`closed`), or send an overloaded error event first (`error`).
    """

    completion: Completion
    how: Literal["closed", "error"]


@dataclass(frozen=True)
class Reshaped:
    """A completion as some server other than the provider writes it.

    `reshape` takes the JSON objects that the provider would send, which are one body or a stream's
    events, and returns those to send.
    """

    completion: Completion
    reshape: Callable[[list[JsonObject]], list[JsonObject]]
    error: str | None = None
    """Set when what is sent is an error, in spite of its status."""


Outcome = Completion | HttpFailure | Hang | BrokenStream | Reshaped
Responder = Callable[[Prompt], Awaitable[Outcome]]
"""Plays the model: the stand-in's wire has already refused anything a provider would refuse."""


def letters_of(name: str) -> str:
    """The same text for `issue_refund`, `issueRefund` and `Issue Refund`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())

"""What a provider's response says, whether it came whole or as a stream."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

from compare.core.evidence.messages import Completion, JsonObject


@dataclass
class Usage:
    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @classmethod
    def with_cache_apart(cls, fields: JsonObject, *names: str) -> Self:
        """Anthropic and Bedrock leave cached tokens out of the input. `names` are in our order."""
        fresh, output, read, written = _counts(fields, *names)
        return cls(fresh + read + written, output, read, written)

    @classmethod
    def of_openai(cls, fields: JsonObject, input_name: str, output_name: str) -> Self:
        details = fields.get(f"{input_name}_details") or {}
        cached = _counts(details, "cached_tokens", "cache_write_tokens")
        return cls(*_counts(fields, input_name, output_name), *cached)


def _counts(fields: JsonObject, *names: str) -> list[int]:
    return [int(fields.get(name) or 0) for name in names]


class Answer(Protocol):
    """Gathers one response. Its methods may raise on data of a shape that no provider sends."""

    def take_body(self, body: JsonObject) -> None: ...

    def take_event(self, event: JsonObject) -> None: ...

    def completion(self) -> Completion: ...

    def usage(self) -> Usage: ...


def error_message(body: Any) -> str | None:
    """The message in a provider's error body or error event, or in a compatible server's."""
    match body:
        case (
            {"error": error}
            | {"response": {"error": error}}
            | {"choices": [{"error": error}]}
            | [{"error": error}]
        ) if error:
            return str(error.get("message") or error if isinstance(error, dict) else error)
        case {"type": "error", "message": message} | {"object": "error", "message": message}:
            return str(message)
        case {"message": str(message)} | {"Message": str(message)} if len(body) == 1:
            return message
        case dict() if len(body) == 1 and (name := next(iter(body))).endswith("Exception"):
            return error_message(body[name]) or str(name)
    return None

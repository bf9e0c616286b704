"""Pydantic AI's requests and responses, as `all_messages_json` writes them."""

from collections.abc import Iterator
from typing import Any

from compare.core.evidence.messages import Part, Text, Thinking, ToolResult
from compare.testing.recordings.readers import values
from compare.testing.recordings.readers.values import Fields, string
from compare.testing.recordings.recording import FileMessage

_BOOKKEEPING = (
    *("instruction-baseline", "instruction-delta", "model-settings-delta"),
    *("tool-availability-delta", "capability-load-delta"),
)
"""Parts that hold neither a call nor anything that was said."""


def recognises(message: Fields) -> bool:
    return message.get("kind") in ("request", "response") and "parts" in message


def instructions(messages: list[Any]) -> str:
    """Every request repeats them, and the model is given only the latest."""
    requests = (m for m in reversed(messages) if isinstance(m, dict) and recognises(m))
    return string(next(filter(None, (request.get("instructions") for request in requests)), ""))


def entries(message: Fields) -> Iterator[FileMessage]:
    for part in message["parts"]:
        if part["part_kind"] == "system-prompt":
            yield FileMessage("system", (Text(string(part["content"])),))
        elif part["part_kind"] not in _BOOKKEEPING:
            yield FileMessage(
                "user" if message["kind"] == "request" else "assistant", (*_parts(part),)
            )


def _parts(part: Fields) -> Iterator[Part]:
    content, call_id = part.get("content"), part.get("tool_call_id") or ""
    match kind := part["part_kind"]:
        case "text" | "user-prompt":
            items = content if isinstance(content, list) else [string(content)]
            yield from (Text(text) for item in items if (text := _text(item)))
        case "thinking":
            yield from [Thinking(string(content), "")] if content else ()
        case "tool-call":
            yield values.new_call(call_id, part["tool_name"], part.get("args"))
        case "tool-return":
            is_error = part.get("outcome", "success") != "success"
            yield ToolResult(call_id, values.result_text(content), is_error)
        case "retry-prompt" if part.get("tool_name"):
            yield ToolResult(call_id, values.result_text(content), is_error=True)
        case "retry-prompt" | "retry-feedback":
            yield Text(values.result_text(content))
        case "file":
            yield Text("[file]")
        case _:
            raise values.unreadable("part", kind)


def _text(item: Any) -> str:
    if isinstance(item, str):
        return item
    if item["kind"] in values.MEDIA:
        return f"[{item['kind']}]"
    return "" if item["kind"] == "cache-point" else string(item["content"])

"""OpenTelemetry's GenAI conventions: messages made of parts."""

from collections.abc import Iterator
from typing import Any

from compare.core.evidence.messages import Part, Text, Thinking
from compare.testing.recordings.readers import chat, converse, values
from compare.testing.recordings.readers.values import Fields, string
from compare.testing.recordings.recording import Damage, FileMessage, NamedResult


def recognises(message: Fields) -> bool:
    return "role" in message and bool(message.get("parts")) and not message.get("content")


def entries(message: Fields) -> Iterator[FileMessage]:
    parts = tuple(part for given in message["parts"] for part in _parts(given))
    values.refuse_unread_calls(message, ("parts",), has_calls=True)
    yield FileMessage(chat.role_of(message), parts)


def _result_text(response: Any) -> str:
    """Strands gives a result as the blocks of Bedrock's Converse API."""
    blocks = response if isinstance(response, list) else []
    if blocks and all(isinstance(b, dict) and list(b) in (["text"], ["json"]) for b in blocks):
        return "\n".join(part.text for part in converse.parts(blocks) if isinstance(part, Text))
    return values.result_text(response)


def _parts(part: Fields) -> Iterator[Part]:
    match kind := part.get("type") or next(iter(part), ""):
        case "text" | "reasoning" | "thinking" if not {"content", "text"} & set(part):
            raise Damage("a part without its content; trace with content capture turned on")
        case "text":
            yield Text(string(part.get("content", part.get("text"))))
        case "reasoning" | "thinking":
            yield from [Thinking(string(part["content"]), "")] if part.get("content") else ()
        case "tool_call" if not part.get("builtin"):
            yield values.read_call(part)
        case "tool_call_response":  # Pydantic AI calls the response `result`.
            response = part["result"] if "result" in part else part["response"]
            name = str(part.get("name") or "")
            yield NamedResult(str(part.get("id") or ""), _result_text(response), tool=name)
        case _ if kind in values.MEDIA:
            yield Text(f"[{kind}]")
        case _:
            raise values.unreadable("part", "builtin tool_call" if part.get("builtin") else kind)

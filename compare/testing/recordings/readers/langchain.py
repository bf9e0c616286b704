"""LangChain's messages, as `dumpd`, `messages_to_dict` or `model_dump` writes them."""

from collections.abc import Iterator

from compare.testing.recordings.readers import chat, values
from compare.testing.recordings.readers.values import Fields
from compare.testing.recordings.recording import FileMessage

_KINDS = ("human", "ai", "system", "tool", "function", "chat", "remove")


def recognises(message: Fields) -> bool:
    has_body = "content" in message or "data" in message or "kwargs" in message
    return has_body and "role" not in message and _kind(message) in _KINDS


def entries(message: Fields) -> Iterator[FileMessage]:
    if (kind := _kind(message)) == "remove":
        raise values.unreadable("entry", "RemoveMessage")
    fields = message.get("kwargs") or message.get("data") or message
    # A chunk's `tool_calls` are parsed from its `tool_call_chunks`.
    pieces = {"tool_call_chunks": None} if fields.get("tool_calls") else {}
    # Its own `id` is the message's, and never a call's.
    yield from chat.entries({"role": kind, **fields, **pieces, "id": None})


def _kind(message: Fields) -> str:
    path = message.get("id")
    name = path[-1] if "lc" in message and isinstance(path, list) and path else message.get("type")
    return str(name).strip().lower().removesuffix("chunk").removesuffix("message")

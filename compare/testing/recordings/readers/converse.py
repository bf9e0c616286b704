"""Messages of Bedrock's Converse API, which Strands keeps too. A block's one key is its type."""

import json
from collections.abc import Iterator

from compare.core.evidence.messages import Part, Text, Thinking, ToolResult
from compare.testing.recordings.readers import chat, values
from compare.testing.recordings.readers.values import Fields, string
from compare.testing.recordings.recording import FileMessage


def recognises(message: Fields) -> bool:
    if "message_id" in message and isinstance(message.get("message"), dict):
        return "role" in message["message"]
    blocks = message.get("content")
    if message.get("role") in (None, "tool", "function") or not isinstance(blocks, list):
        return False
    is_bare = (isinstance(block, dict) and "type" not in block for block in blocks)
    return bool(blocks) and all(is_bare) and not message.get("tool_calls")


def entries(message: Fields) -> Iterator[FileMessage]:
    if "role" not in message:  # A Strands session wraps each message, and may replace it.
        message = message.get("redact_message") or message["message"]
    values.refuse_unread_calls(message, ("content",), has_calls=True)
    yield FileMessage(chat.role_of(message), tuple(parts(message["content"])))


def parts(blocks: list[Fields]) -> Iterator[Part]:
    for kind, held in (item for block in blocks for item in block.items() if item[1] is not None):
        match kind:
            case "text":
                yield Text(string(held))
            case "json":
                yield Text(json.dumps(held, ensure_ascii=False))
            case "toolUse" if held.get("type") == "server_tool_use":
                raise values.unreadable("block", held["type"])
            case "toolUse":
                yield values.new_call(held.get("toolUseId"), held["name"], held["input"])
            case "toolResult":
                text = "\n".join(p.text for p in parts(held["content"]) if isinstance(p, Text))
                is_error = str(held.get("status")).lower() == "error"
                yield ToolResult(str(held.get("toolUseId") or ""), text, is_error)
            case "reasoningContent":
                if thought := held.get("reasoningText"):
                    yield Thinking(string(thought["text"]), string(thought.get("signature") or ""))
            case "guardContent":
                yield Text(string(held["text"]["text"]) if "text" in held else "[image]")
            case "citationsContent" | "searchResult":
                yield from parts(held["content"])
            case _ if kind in values.MEDIA:
                yield Text(f"[{kind}]")
            case _ if kind != "cachePoint":
                raise values.unreadable("block", kind)


def declared(tool: Fields) -> Iterator[Fields]:
    if spec := tool.get("toolSpec"):
        yield spec | {"parameters": values.unpacked((spec.get("inputSchema") or {}).get("json"))}

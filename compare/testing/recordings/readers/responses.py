"""The items of OpenAI's Responses API, which the Agents SDK also keeps in its sessions.

An item that is a message has a role and content, and is read as any other.
"""

from collections.abc import Iterator

from compare.core.evidence.messages import ToolResult
from compare.testing.recordings.readers import chat, values
from compare.testing.recordings.readers.values import Fields
from compare.testing.recordings.recording import FileMessage

_ENDINGS = ("_call", "_call_output", "_call_result", "reasoning", "item_reference", "compaction")


def recognises(item: Fields) -> bool:
    kind = str(item.get("type"))
    return "role" not in item and (kind.endswith(_ENDINGS) or kind.startswith("mcp_"))


def entries(item: Fields) -> Iterator[FileMessage]:
    call_id = item.get("call_id") or item.get("callId") or ""  # The JavaScript SDK's spelling.
    match item["type"]:
        case "function_call":
            yield FileMessage("assistant", (values.read_call(item | {"call_id": call_id}),))
        case "function_call_output" | "function_call_result":
            output = item["output"]
            is_block = isinstance(output, dict) and output.get("type") == "text"
            text = values.result_text([output] if is_block else output)
            yield FileMessage("user", (ToolResult(call_id, text),))
        case "reasoning":
            yield FileMessage("assistant", tuple(chat.reasoning(item)))
        case kind:
            raise values.unreadable("item", kind)

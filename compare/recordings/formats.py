"""Reads one conversation: tau2-bench, tau-bench, or an OpenAI or Anthropic message list.

Their messages differ only in field names that do not clash, so one reader takes them all.
"""

import json
from collections.abc import Iterator
from typing import Any, Literal

from compare.evidence.messages import Part, Text, Thinking, ToolCall, ToolResult, ToolSpec
from compare.recordings import saved_runs
from compare.recordings.quirks import MAX_MESSAGES, smooth
from compare.recordings.recording import Damage, Entry, Recording
from compare.wire.arguments import call_from_text

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "tool": "user",
    "function": "user",
    "assistant": "assistant",
}
_MEDIA = ("image", "image_url", "input_audio", "document", "file")
_ODD_SHAPE = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


def read_conversation(name: str, found: Any) -> Recording:
    # Half of a surrogate pair is valid in JSON, but no HTTP client can send it.
    found = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    fields = {"messages": found} if isinstance(found, list) else found
    if not isinstance(fields, dict):
        raise Damage("it is neither a list of messages nor an object that holds one")
    try:
        if "impl" in fields and "turns" in fields:
            return smooth(name, *saved_runs.read_run(fields))
        return smooth(name, list(_entries(fields)), [_tool(t) for t in fields.get("tools") or ()])
    except _ODD_SHAPE as error:
        raise Damage(f"it has {_fault(error)}") from None


def _fault(error: Exception) -> str:
    return f"no {error} field" if isinstance(error, KeyError) else "a field of the wrong type"


def _entries(fields: dict[str, Any]) -> Iterator[Entry]:
    messages = fields.get("messages", fields.get("traj"))
    if not isinstance(messages, list):
        raise Damage("it has no list of messages under `messages` or `traj`")
    if len(messages) > MAX_MESSAGES:
        raise Damage(f"it is over the limit of {MAX_MESSAGES:,} messages")
    yield Entry("system", tuple(_parts(fields.get("policy") or fields.get("system"))))
    for number, message in enumerate(messages, 1):
        try:
            yield _entry(message)
        except _ODD_SHAPE as error:
            raise Damage(f"message {number} has {_fault(error)}") from None
        except Damage as damage:
            raise Damage(f"message {number} has {damage}") from None


def _entry(message: dict[str, Any]) -> Entry:
    role = message["role"].strip().lower()
    if role not in _ROLES:
        raise Damage(f"the unknown role {role[:30]!r}")
    if role in ("tool", "function"):
        # In tau2 the simulated user may have tools too. The agent never sees that traffic.
        answers = message.get("tool_messages") or [message]
        return Entry("user", tuple(_result(a) for a in answers if a.get("requestor") != "user"))
    if role != "assistant":
        content = message.get("content") if message.get("tool_calls") else message["content"]
        return Entry(_ROLES[role], tuple(_parts(content)))
    calls = message.get("tool_calls") or filter(None, [message.get("function_call")])
    said = _parts(message.get("content") or message.get("refusal"))
    return Entry("assistant", (*_parts(_thinking(message)), *said, *map(_call, calls)))


def _thinking(message: dict[str, Any]) -> Any:
    """LiteLLM keeps thinking blocks beside the content, and tau2 keeps LiteLLM's reply."""
    raw = message.get("raw_data") or {}
    holders = (message, raw, raw.get("message") or {})
    return next(filter(None, (holder.get("thinking_blocks") for holder in holders)), None)


def _parts(content: Any) -> Iterator[Part]:
    if isinstance(content, str):
        yield Text(content)
        return
    if not isinstance(content, list | None):
        raise TypeError
    for block in content or ():
        match kind := "bare" if isinstance(block, str) else block["type"]:
            case "bare":
                yield Text(block)
            case "text" | "refusal":
                yield Text(_string(block[kind]))
            case "thinking":
                yield Thinking(_string(block["thinking"]), _string(block.get("signature") or ""))
            case "redacted_thinking":
                yield Thinking("", _string(block["data"]), redacted=True)
            case "tool_use":
                yield _call(block)
            case "tool_result":
                yield _result(block)
            case _ if kind in _MEDIA:
                yield Text(f"[{kind}]")
            case _:
                raise Damage(f"a {str(kind)[:30]!r} block, which cannot be replayed")


def _call(call: dict[str, Any]) -> ToolCall:
    function = call.get("function") or call
    call_id, name = str(call.get("id") or ""), _string(function["name"])
    arguments = function.get("arguments", function.get("input")) or {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    read = call_from_text(call_id, name, text)
    if read.broken_json is not None:
        raise Damage(f"a call to {name[:64]} whose arguments are not a JSON object")
    return read


def _result(answer: dict[str, Any]) -> ToolResult:
    call_id = answer.get("tool_call_id") or answer.get("tool_use_id") or answer.get("id") or ""
    content = answer.get("content")
    if content is None or isinstance(content, str) or _is_blocks(content):
        text = "\n".join(part.text for part in _parts(content) if isinstance(part, Text))
    else:
        text = json.dumps(content, ensure_ascii=False)
    return ToolResult(str(call_id), text)


def _is_blocks(content: Any) -> bool:
    return isinstance(content, list) and all(
        isinstance(block, dict) and block.get("type") in ("text", *_MEDIA) for block in content
    )


def _tool(tool: dict[str, Any]) -> ToolSpec:
    function = tool.get("function") or tool
    schema = function.get("parameters") or function.get("input_schema") or {}
    return ToolSpec(_string(function["name"]), _string(function.get("description") or ""), schema)


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value

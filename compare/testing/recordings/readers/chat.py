"""Messages with a role and content: OpenAI, Anthropic, tau-bench, Agno and Inspect.

They differ only in field names that do not clash, so one reader takes them all.
"""

from collections.abc import Iterator
from typing import Any, Literal

from compare.core.evidence.messages import Part, Text, Thinking, ToolCall
from compare.testing.recordings.readers import values
from compare.testing.recordings.readers.values import Fields, string
from compare.testing.recordings.recording import Damage, FileMessage, NamedResult

_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "tool", "function"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
}
_HOLD_NO_CALL = ("text", "reasoning", "step-start")
_READ = ("content", "tool_calls", "function_call", "additional_kwargs", "tools")


def recognises(message: Fields) -> bool:
    return "role" in message


def entries(message: Fields) -> Iterator[FileMessage]:
    written = message["role"].strip().lower()
    if written in ("tool", "function"):
        yield FileMessage("user", tuple(_results(message)))
    elif role_of(message) == "assistant":
        yield FileMessage("assistant", _reply(message))
    else:
        # In tau2 the simulated user may have tools too. The agent never sees that traffic.
        content = message.get("content") if message.get("tool_calls") else message["content"]
        values.refuse_unread_calls(message, ("content", "tool_calls"), has_calls=True)
        yield FileMessage(role_of(message), tuple(parts(content)))


def role_of(message: Fields) -> Literal["system", "user", "assistant"]:
    if (role := message["role"].strip().lower()) not in _ROLES:
        raise Damage(f"the unknown role {role[:30]!r}")
    return _ROLES[role]


def _reply(message: Fields) -> tuple[Part, ...]:
    if message.get("invalid_tool_calls"):
        raise Damage("`invalid_tool_calls`, whose arguments are not a JSON object")
    extra = message.get("additional_kwargs") or {}
    for part in message.get("parts") or ():
        if not isinstance(part, dict) or part.get("type") not in _HOLD_NO_CALL:
            raise Damage("`parts` beside its content, which may hold a call in an unknown shape")
    said = list(parts(message.get("content") or message.get("refusal") or extra.get("refusal")))
    # LangChain may hold one call three times: parsed, as the provider sent it, and as a block.
    listed = _calls(message)
    known = {call.id for call in listed} | {call.name for call in listed}
    listed += [call for call in _calls(extra) if (call.id or call.name) not in known]
    ids = {call.id for call in listed} - {""}
    said = [part for part in said if not (isinstance(part, ToolCall) and part.id in ids)]
    reply = (*parts(_thinking(message)), *said, *listed)
    has_calls = any(isinstance(part, ToolCall) for part in reply)
    for holder in (message, extra):
        values.refuse_unread_calls(holder, _READ, has_calls=has_calls)
    return reply


def _calls(holder: Fields) -> list[ToolCall]:
    listed = values.unpacked(holder.get("tool_calls")) or []
    calls = [values.read_call(call) for call in ([listed] if isinstance(listed, dict) else listed)]
    if holder.get("function_call"):
        legacy = values.read_call(holder["function_call"])
        calls += [] if any(call.name == legacy.name for call in calls) else [legacy]
    return calls


def _thinking(message: Fields) -> Any:
    """LiteLLM keeps thinking blocks beside the content, and tau2 keeps LiteLLM's reply."""
    raw = message.get("raw_data") or {}
    holders = (message, raw, raw.get("message") or {})
    return next(filter(None, (holder.get("thinking_blocks") for holder in holders)), None)


def parts(content: Any) -> Iterator[Part]:
    if not isinstance(content, str | list | None):
        raise TypeError
    blocks: list[Any] = [content] if isinstance(content, str) else content or []
    for block in blocks:
        match kind := "bare" if isinstance(block, str) else block["type"]:
            case "bare":
                yield Text(block)
            case "refusal":
                yield Text(string(block["refusal"]))
            case "thinking":
                yield Thinking(string(block["thinking"]), string(block.get("signature") or ""))
            case "redacted_thinking":
                yield Thinking("", string(block["data"]), redacted=True)
            case "reasoning":
                yield from reasoning(block)
            case "tool_use" | "tool_call" | "function_call" if "tool_type" not in block:
                yield values.read_call(block)
            case "tool_result":
                yield _result(block)
            case _ if kind in values.TEXTS:
                yield Text(string(block["text"]))
            case _ if kind in values.MEDIA:
                yield Text(f"[{kind}]")
            case _:  # Inspect's `tool_type` marks a tool that the provider ran.
                raise values.unreadable("block", block.get("tool_type", kind))


def reasoning(block: Fields) -> Iterator[Thinking]:
    """Encrypted reasoning means nothing to another model, so only what is readable is kept."""
    readable = (None if block.get("redacted") else block.get("reasoning")) or block.get("summary")
    texts = [readable] if isinstance(readable, str) else [p["text"] for p in readable or ()]
    if text := "\n\n".join(texts):
        yield Thinking(text, "")


def _results(message: Fields) -> Iterator[NamedResult]:
    # tau2 may put several results in one message, and so may Agno, under `tool_calls`.
    combined = None if message.get("tool_call_id") else message.get("tool_calls")
    for answer in message.get("tool_messages") or combined or [message]:
        if answer.get("requestor") != "user":
            yield _result(answer)


def _result(answer: Fields) -> NamedResult:
    call_id = answer.get("tool_call_id") or answer.get("tool_use_id") or answer.get("id") or ""
    name = answer.get("name") or answer.get("tool_name") or answer.get("function") or ""
    error = answer.get("error")
    failed = answer.get("is_error") or answer.get("tool_call_error") or error
    if "content" not in answer and (other := {"output", "result", "response"} & set(answer)):
        raise Damage(f"a result under {min(other)!r}; put it under `content`")
    text = values.result_text(answer.get("content"))
    if not text and isinstance(error, dict | str):
        text = string(error["message"] if isinstance(error, dict) else error)
    is_error = str(failed).lower() not in ("none", "false", "", "0", "{}")
    is_error |= answer.get("status") == "error"
    return NamedResult(str(call_id), text, is_error, tool=str(name))

"""Reads one conversation, with the reader that knows each of its messages."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from compare.core.evidence.messages import Text, ToolSpec
from compare.testing.recordings import saved_runs
from compare.testing.recordings.histories import calls_in
from compare.testing.recordings.quirks import MAX_MESSAGES, smooth
from compare.testing.recordings.readers import (
    adk,
    chat,
    converse,
    envelopes,
    gemini,
    langchain,
    langfuse,
    otel,
    pydantic_ai,
    responses,
    sharegpt,
    strands,
    values,
    vercel,
)
from compare.testing.recordings.readers.values import Fields, unpacked
from compare.testing.recordings.recording import (
    Damage,
    FileMessage,
    IfDeclined,
    Recording,
    Transcript,
    unknown_shape,
)

SCHEMA = 2
"""Of what `compare record` writes. Version 1 has no `subagents`, `services` or `is_error`."""
MESSAGE_LISTS = ("messages", "traj", "conversations", "items", "contents", "history")
_READERS = (pydantic_ai, adk, gemini, vercel, converse, otel, chat, langchain, responses, sharegpt)
"""The first that `recognises` a message gives its `entries`."""
_ODD_SHAPE = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


def read_conversation(name: str, found: Any) -> Recording:
    with as_damage("it"):
        if isinstance(found, Transcript):
            return smooth(name, found.entries, found.tools)
        services = (found.get("services") if isinstance(found, dict) else None) or []
        is_listed = isinstance(services, list) and all(isinstance(s, dict) for s in services)
        _expect(is_listed, "its `services` is not a list of objects")
        recording = smooth(name, *read_entries(found), services)
        ending = found.get("if_declined") if isinstance(found, dict) else None
        return replace(recording, if_declined=_if_declined(ending)) if ending else recording


def _if_declined(fields: Fields) -> IfDeclined:
    reply, lists = fields.get("reply"), [fields.get(key, []) for key in ("results", "unless_said")]
    _expect(
        all(isinstance(texts, list) for texts in lists)
        and any(lists)
        and all(isinstance(text, str) and text for text in (reply, *lists[0], *lists[1])),
        "its `if_declined` needs a `reply`, and a list of texts as `results` or `unless_said`",
    )
    return IfDeclined(str(reply), *map(tuple, lists))


def read_entries(found: Any) -> tuple[list[FileMessage], list[ToolSpec]]:
    # Half of a surrogate pair is valid in JSON, but no HTTP client can send it.
    found = json.loads(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    fields = {"messages": found} if isinstance(found, list) else found
    if not isinstance(fields, dict):
        raise Damage(unknown_shape("neither a list nor an object"))
    fields = strands.in_snapshot(fields)
    if "impl" in fields and "turns" in fields:
        return saved_runs.read_run(fields)
    messages = _messages(fields)
    if len(messages) > MAX_MESSAGES:
        raise Damage(f"it is over the limit of {MAX_MESSAGES:,} messages")
    if messages and not any(map(is_message, messages)):
        raise Damage(unknown_shape("a list with no message of a known kind"))
    tools = list(envelopes.tools(fields))
    if messages and all(isinstance(m, dict) and adk.recognises(m) for m in messages):
        messages = adk.by_agent(adk.as_history(messages))
    if "input" in fields:
        tools += filter(None, map(langfuse.definition_in, messages))
        messages = [message for message in messages if not langfuse.definition_in(message)]
    entries = list(_entries(fields, messages))
    return entries, list(_declared(tools, entries))


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and any(reader.recognises(value) for reader in _READERS)


@contextmanager
def as_damage(subject: str) -> Iterator[None]:
    try:
        yield
    except _ODD_SHAPE as error:
        fault = f"no {error} field" if isinstance(error, KeyError) else "a field of the wrong type"
        raise Damage(f"{subject} has {fault}") from None


def _messages(fields: Fields) -> list[Any]:
    if adk.is_session(fields):
        return list(fields["events"])
    for key in MESSAGE_LISTS:
        if isinstance(listed := unpacked(fields.get(key)), list):
            if fields.get("tool_calls") and not any(m.get("tool_calls") for m in listed):
                raise Damage("it has `tool_calls` beside its messages; put each in its message")
            return listed
    if fields.get("input") and "output" in fields:
        return [*_side(fields["input"], "user"), *_side(fields["output"], "assistant")]
    if isinstance(fields.get("input"), list):
        return list(fields["input"])
    names = ", ".join(repr(key[:20]) for key in list(fields)[:5]) or "nothing"
    raise Damage(unknown_shape(f"no list of messages, and it begins with {names}"))


def _side(given: Any, role: str) -> list[Any]:
    """A model call's input or output: messages, one message, or bare text."""
    held = envelopes.reply(unpacked(given))
    listed = held if isinstance(held, list) else [held]
    if isinstance(given, str) and not any(map(is_message, listed)):
        if given.lstrip()[:1] in ("[", "{") and ('"role"' in given or '"arguments"' in given):
            raise Damage("it has messages as JSON text that is cut short or in an unknown shape")
        return [{"role": role, "content": given}]
    return listed if held else []


def _entries(fields: Fields, messages: list[Any]) -> Iterator[FileMessage]:
    yield FileMessage(
        "system", (*envelopes.system(fields), Text(pydantic_ai.instructions(messages)))
    )
    for number, message in enumerate(messages, 1):
        with as_damage(f"message {number}"):
            try:
                read = next((r.entries for r in _READERS if r.recognises(message)), _unknown)
                entries = list(read(message | {"subagents": None}))
                if inner := tuple(map(_subagent, message.get("subagents") or ())):
                    entries[-1] = replace(entries[-1], inner=inner)
                if message.get("role") == "user" and message.get("tool_calls"):
                    is_tau2 = '"requestor": "user"' in json.dumps(messages[number - 1 : number + 1])
                    _expect(is_tau2, "`tool_calls`, though it is the user's")
            except Damage as damage:
                raise Damage(f"message {number} has {damage}") from None
        yield from entries


def _subagent(fields: Fields) -> Transcript:
    try:
        return Transcript(*read_entries(fields), str(fields.get("call_id") or ""))
    except Damage as damage:
        raise Damage(f"a sub-agent, and {damage}") from None


def _unknown(message: Fields) -> Iterator[FileMessage]:
    shape = message.get("type") or ", ".join(message)
    raise Damage(f"no 'role' field, and the unknown shape {str(shape)[:60]!r}")


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Damage(otherwise)


def _declared(tools: list[Any], entries: list[FileMessage]) -> Iterator[ToolSpec]:
    called = {call.name for call in calls_in(entries)}
    for tool in tools:
        if isinstance(tool, dict) and "tool_name" in tool:  # Agno lists the calls that ran here.
            name = tool["tool_name"]
            _expect(name in called, f"`tools` has a call to {name[:64]} that no message has")
        elif isinstance(tool, str) or tool.get("type", "function") == "function" or "name" in tool:
            yield values.read_tool(tool)  # The others are the provider's own, such as web search.

"""OpenInference's attributes, which spell a message out as `llm.input_messages.0.message.role`."""

from collections.abc import Iterator
from typing import Any

from compare.testing.recordings.readers import values
from compare.testing.recordings.readers.values import Fields, unpacked
from compare.testing.recordings.recording import Damage

_HIDDEN = "__REDACTED__"
_CUT = (
    "some attributes of a span were dropped, as happens past 128; "
    "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and trace again"
)


def has_messages(attributes: Fields) -> bool:
    nested = attributes.get("llm")
    is_flat = any(key.startswith("llm.input_messages") and attributes[key] for key in attributes)
    return is_flat or (isinstance(nested, dict) and bool(nested.get("input_messages")))


def model_call(attributes: Fields, *, is_cut: bool) -> Fields:
    if is_cut:
        raise Damage(_CUT)
    own = {k: v for k, v in attributes.items() if k == "llm" or k.startswith("llm.")}
    llm = _nested(own)["llm"]
    output = list(map(_message, _listed(llm.get("output_messages"))))
    # Several messages are the items of one Response, or else other choices for the same reply.
    whole = unpacked(attributes.get("output.value"))
    has_choices = isinstance(whole, dict) and ("choices" in whole or "candidates" in whole)
    return {
        "tools": [unpacked(tool["tool"]["json_schema"]) for tool in _listed(llm.get("tools"))],
        "input": list(map(_message, _listed(llm["input_messages"]))),
        "output": output[:1] if has_choices else output,
    }


def _nested(flat: Fields) -> Fields:
    """Exporters leave the dots in the names, and Phoenix opens some or all of them."""
    tree: Fields = {}
    for name, value in flat.items():
        *path, last = name.split(".")
        holder = tree
        for step in path:
            holder = holder.setdefault(step, {})
        if value is not None:
            holder[last] = value
    return tree


def _listed(given: Any) -> list[Fields]:
    items = unpacked(given) or []
    if isinstance(items, dict):
        if set(items) != set(map(str, range(len(items)))):
            raise Damage(_CUT)
        items = [items[str(index)] for index in range(len(items))]
    return list(map(_nested, items))


def _message(item: Fields) -> Fields:
    message = item["message"]
    calls = [call["tool_call"] for call in _listed(message.get("tool_calls"))]
    blocks = list(_blocks(message, calls))
    if _HIDDEN in (message.get("content"), *(block.get("text") for block in blocks)):
        raise Damage(
            "its texts are hidden; unset the OPENINFERENCE_HIDE_ variables and trace again"
        )
    if name := message.get("function_call_name"):
        arguments = message.get("function_call_arguments_json")
        calls = calls or [{"function": {"name": name, "arguments": arguments}}]
    return {
        "role": message["role"],
        "content": blocks or message.get("content"),
        "tool_calls": [_call(call) for call in calls],
        "tool_call_id": message.get("tool_call_id"),
        "name": message.get("name"),
    }


def _blocks(message: Fields, calls: list[Fields]) -> Iterator[Fields]:
    blocks = _listed(message.get("contents"))
    if message.get("content") and not any("text" in b.get("message_content", ()) for b in blocks):
        yield from [{"type": "text", "text": message["content"]}] if blocks else ()
    for block in blocks:
        if "tool_call" in block:  # It is usually under `tool_calls` too.
            calls += [] if block["tool_call"] in calls else [block["tool_call"]]
        elif (content := block["message_content"]).get("type") == "reasoning":
            yield {"type": "reasoning", "reasoning": content.get("text")}
        else:
            yield {"type": "text", "text": ""} | content


def _call(call: Fields) -> Fields:
    function = call["function"]
    if function["name"].endswith("_call") and "arguments" not in function:
        raise values.unreadable("call that the provider ran", function["name"])
    return {"id": call.get("id"), "function": function}

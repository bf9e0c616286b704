"""What stands around the messages in a provider's request or response."""

from collections.abc import Iterator
from typing import Any

from compare.core.evidence.messages import Part
from compare.testing.recordings.readers import chat, converse, gemini
from compare.testing.recordings.readers.values import Fields, snake, unpacked

_SYSTEM = ("policy", "system", "instructions", "system_instruction", "system_prompt")


def system(fields: Fields) -> Iterator[Part]:
    given: Any = next(filter(None, map(_settings(fields).get, _SYSTEM)), None)
    if isinstance(given, dict) and "parts" in given:
        yield from (part for entry in gemini.entries(given) for part in entry.parts)
    elif converse.recognises({"role": "system", "content": given}):
        yield from converse.parts(list(given))
    else:
        yield from chat.parts(given)


def tools(fields: Fields) -> Iterator[Any]:
    settings = _settings(fields)
    for listed in (settings.get("tools"), settings.get("functions")):
        for tool in unpacked(listed) or ():
            if isinstance(tool, str) or {"type", "name", "function", "tool_name"} & set(tool):
                yield tool
            else:
                yield from (*gemini.declared(tool), *converse.declared(tool))


def _settings(fields: Fields) -> Fields:
    """A whole Response repeats its request's instructions and tools."""
    given, found = snake(fields), Fields()
    output = unpacked(given.get("output"))
    echoed = output if isinstance(output, dict) and "output" in output else None
    for holder in (echoed, given.get("config"), given.get("tool_config"), given):
        found |= snake(holder) if isinstance(holder, dict) else {}
    return found


def reply(output: Any) -> Any:
    """The messages in a whole response. Further choices are other forms of the same reply."""
    match output:
        case {"role": _}:
            return output
        case {"output": list(items)}:
            return items
        case (
            {"choices": [{"message": message}, *_]}
            | {"candidates": [{"content": message}, *_]}
            | {"output": {"message": message}}
            | {"content": {"parts": _} as message}
        ):
            return message
    return output

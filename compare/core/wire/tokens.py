"""The stand-in's token estimate: four characters a token, and a fixed cost for each structure.

It reads content only, so ids, key order, escaping and the choice of wire do not change it.
"""

import json
from collections.abc import Iterable

from compare.core.evidence.messages import Part, Prompt, ToolCall

CHARS_PER_TOKEN = 4
PER_MESSAGE = 3
PER_TOOL = 8

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def input_tokens(prompt: Prompt) -> int:
    chars = len(prompt.system) + sum(_chars(message.parts) for message in prompt.messages)
    for tool in prompt.tools:
        chars += len(tool.name) + len(tool.description) + len(_compact(tool.parameters))
    if prompt.output_schema is not None:
        chars += len(_compact(prompt.output_schema))
    return _tokens(chars) + PER_MESSAGE * len(prompt.messages) + PER_TOOL * len(prompt.tools)


def output_tokens(parts: Iterable[Part]) -> int:
    return _tokens(_chars(parts)) + PER_MESSAGE


def _chars(parts: Iterable[Part]) -> int:
    return sum(
        len(part.name) + len(part.broken_json or _compact(part.arguments))
        if isinstance(part, ToolCall)
        else len(part.text)
        for part in parts
    )


def _tokens(chars: int) -> int:
    return -(-chars // CHARS_PER_TOKEN)

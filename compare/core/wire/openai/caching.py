"""Where OpenAI reads and writes its prompt cache, on Chat Completions and on Responses.

Before GPT-5.6 it keeps every prefix, at no charge. Since then it writes only at breakpoints.
https://developers.openai.com/api/docs/guides/prompt-caching
"""

import re
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.cache import Prefixes, blocks_of
from compare.core.wire.tokens import CHARS_PER_TOKEN

_MINIMUM, _STEP, _LOOK_BACK, _WRITES = 1024, 128, 20, 4
_PIECE = _STEP * CHARS_PER_TOKEN
_HAS_BREAKPOINTS = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_INSTRUCTING = ("system", "developer")


def prefixes(body: JsonObject, history: list[Any] | None) -> Prefixes:
    """Of a request that the provider accepts."""
    found = Prefixes(_MINIMUM)
    explicit: list[int] = []
    endings: list[int] = []

    def add(label: object, text: str) -> None:
        """In pieces, because two long texts may share only their beginning."""
        found.add(label, text[:_PIECE])
        for start in range(_PIECE, len(text), _PIECE):
            found.add(None, text[start : start + _PIECE], 0)

    found.depend_on(body, "model", "prompt_cache_key", "parallel_tool_calls")
    found.depend_on(body, "response_format", "text", "reasoning", "reasoning_effort", "verbosity")
    for tool in blocks_of(body.get("tools")):
        add("tool", str(tool.get("function") or tool))
    given = history or body.get("messages") or body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else blocks_of(given)
    if body.get("instructions"):
        items.insert(0, {"role": "developer", "content": body["instructions"]})
    opening, before = None, None
    for item in items:
        role = "tool" if "output" in item else item.get("role")
        label = (role, str(item.get("tool_call_id") or item.get("call_id")))
        for block in blocks_of(item.get("content") or item.get("output") or item.get("summary")):
            add(label, str(block.get("text") or block))
            if block.get("prompt_cache_breakpoint"):
                explicit.append(found.last)
        for call in blocks_of(item.get("tool_calls")):
            add(str(call.get("id")), str(call.get("function") or call))
        if "arguments" in item:
            add(label, f"{item.get('name')}{item['arguments']}")
        if role in _INSTRUCTING and not endings:
            opening = found.last
        elif role == "tool" == before:
            endings[-1] = found.last
        elif role in ("user", "tool"):
            endings.append(found.last)
        before = role

    found.is_asked = bool(explicit)
    if not _HAS_BREAKPOINTS.search(str(body.get("model"))):
        found.step, found.reports_writes = _STEP, False
        found.reads = range(found.last, -1, -1)
        lifetime = 86_400 if body.get("prompt_cache_retention") == "24h" else 300
        found.writes = dict.fromkeys(range(len(found.keys)), lifetime)
        return found
    options = body.get("prompt_cache_options")
    if isinstance(options, dict) and options.get("mode") == "explicit":
        implicit = []
    else:
        implicit = ([] if opening is None else [opening]) + endings[-1 - _LOOK_BACK :]
    found.reads = sorted({*explicit[:2], *explicit[-50:], *implicit} - {-1}, reverse=True)
    found.writes = dict.fromkeys((explicit + implicit[-1:])[-_WRITES:], 1800)
    return found

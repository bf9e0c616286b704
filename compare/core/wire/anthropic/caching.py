"""Where Anthropic reads and writes its prompt cache: at breakpoints, and a little before each.

https://platform.claude.com/docs/en/build-with-claude/prompt-caching
"""

import re
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.cache import Prefixes, blocks_of

_LOOK_BACK = 20
_MINIMUMS = {
    r"(opus|fable|mythos)-5|(sonnet|haiku)-5-5": 512,
    r"opus-4-[56]|haiku-4-5": 4096,
    r"opus-4-7|3(-5)?-haiku": 2048,
}
_RUNS = ("tool_use", "tool_result")
"""Neighbours of such a kind are one position in the look-back."""


def prefixes(body: JsonObject, history: list[Any] | None) -> Prefixes:
    """Of a request that the provider accepts."""
    if history:
        body = history[0] | body | {"messages": history[1:]}
    model = str(body.get("model"))
    found = Prefixes(next((n for name, n in _MINIMUMS.items() if re.search(name, model)), 1024))
    kinds: list[object] = []

    def add(role: str, content: Any) -> None:
        for block in blocks_of(content):
            kinds.append(kind := block.get("type"))
            marker = block.get("cache_control")
            if kind == "text":
                found.add(role, block["text"])
            elif kind == "tool_result":
                inner = blocks_of(block.get("content"))
                marker = next((b["cache_control"] for b in inner if b.get("cache_control")), marker)
                label = (block["tool_use_id"], bool(block.get("is_error")))
                found.add(label, "".join([str(b.get("text") or b.get("source")) for b in inner]))
            elif kind == "tool_use":
                found.add(block["id"], f"{block['name']}{block['input']}")
            elif kind == "thinking":
                found.add(block["signature"], block["thinking"])
            else:
                found.add(role, str([block[k] for k in sorted(block) if k != "cache_control"]))
            if marker:
                found.writes[found.last] = _lifetime(marker)

    found.depend_on(body, "model")
    add("tool", body.get("tools"))
    found.depend_on(body, "speed", "output_format")
    add("system", body.get("system"))
    found.depend_on(body, "tool_choice", "thinking", "output_config")
    for message in body["messages"]:
        add(message["role"], message["content"])
    if (automatic := body.get("cache_control")) and kinds:
        found.writes.setdefault(found.last, _lifetime(automatic))
    found.is_asked = bool(found.writes)
    found.reads = sorted({at for end in found.writes for at in _window(kinds, end)}, reverse=True)
    return found


def _lifetime(marker: Any) -> float:
    return 3600 if isinstance(marker, dict) and marker.get("ttl") == "1h" else 300


def _window(kinds: list[object], end: int) -> range:
    start, positions = end, 1
    while start > 0:
        positions += not (kinds[start] in _RUNS and kinds[start] == kinds[start - 1])
        if positions > _LOOK_BACK:
            break
        start -= 1
    return range(start, end + 1)

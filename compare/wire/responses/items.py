"""The items that a Responses request and a reply have in common."""

from typing import Any

from compare.evidence.messages import Thinking


def input_items(body: dict[str, Any]) -> list[Any]:
    sent = body.get("input")
    if isinstance(sent, str):
        return [{"role": "user", "content": sent}]
    return sent if isinstance(sent, list) else []


def thinking_of(item: dict[str, Any]) -> Thinking:
    """A reasoning item with nothing to read counts as redacted."""
    parts = item.get("summary") or item.get("content")
    texts = (p.get("text") for p in parts if isinstance(p, dict)) if isinstance(parts, list) else ()
    text = "\n\n".join(text for text in texts if isinstance(text, str))
    return Thinking(text, str(item.get("encrypted_content") or ""), redacted=not text)

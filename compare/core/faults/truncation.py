"""A reply that stops early."""

import json
from dataclasses import replace
from typing import Literal

from compare.core.evidence.messages import Completion, Text, ToolCall


def truncated(reply: Completion, at: Literal["key", "token", "byte"] = "byte") -> Completion:
    """Stop early: a third of a text, or a call at its last value. By the byte, 130 reads as 13."""
    if not reply.parts:
        return reply
    last = reply.parts[-1]
    if isinstance(last, Text):
        last = Text(last.text[: len(last.text) // 3 + 1])
    elif isinstance(last, ToolCall) and last.arguments:
        *kept, (key, value) = last.arguments.items()
        if at == "key":
            sent = json.dumps(dict(kept))[:-1]
        elif type(value) in (int, float) and at == "token":  # A short number is one token.
            sent = json.dumps(dict([*kept, (key, 0)])).removesuffix("0}")
        elif type(value) in (int, float):
            sent = json.dumps(dict([*kept, (key, int(value) // 10)]))[:-1]
        else:
            sent = json.dumps(last.arguments)[:-3]
        last = replace(last, arguments=dict(kept), broken_json=sent)
    return replace(reply, parts=(*reply.parts[:-1], last))

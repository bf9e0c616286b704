"""Langfuse's traces and generations. Their messages are in the shape of the tool that sent them."""

from collections.abc import Iterator
from typing import Any

from compare.recordings.readers.values import Fields, unpacked

_OBSERVATIONS = (
    *("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)


def is_trace(record: Fields) -> bool:
    return isinstance(record.get("observations"), list) or record.get("type") in _OBSERVATIONS


def model_calls(record: Fields) -> Iterator[Fields]:
    for observation in record.get("observations") or [record]:
        if isinstance(observation, dict) and observation.get("type") == "GENERATION":
            asked = unpacked(observation.get("input"))
            request = asked if isinstance(asked, dict) and "role" not in asked else {"input": asked}
            sent = request.get("messages", request.get("input"))
            if sent:
                yield request | {
                    "messages": None,
                    "input": sent,
                    "output": observation.get("output"),
                }


def failed_calls(record: Fields) -> Iterator[str]:
    """LangChain's handler leaves a result's status out of the history, but not out of its run."""
    for observation in record.get("observations") or [record]:
        if isinstance(observation, dict) and observation.get("type") == "TOOL":
            output = unpacked(observation.get("output"))
            if isinstance(output, dict) and output.get("status") == "error":
                yield str(output.get("tool_call_id"))


def definition_in(message: Any) -> Any:
    """LangChain's handler appends each tool's definition to the input, as a tool's message."""
    if not isinstance(message, dict) or message.keys() != {"role", "content"}:
        return None
    tool = message["content"]
    if message["role"] != "tool" or not isinstance(tool, dict):
        return None
    has_schema = "name" in tool and ("parameters" in tool or "input_schema" in tool)
    return tool if has_schema or tool.get("type") == "function" else None

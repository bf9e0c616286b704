"""Langfuse's traces and generations. Their messages are in the shape of the tool that sent them."""

from collections.abc import Iterator
from typing import Any

from compare.testing.recordings.histories import TracedSpan, seconds
from compare.testing.recordings.readers.values import Fields, snake, unpacked

_OBSERVATIONS = (
    *("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)


def is_trace(record: Fields) -> bool:
    return isinstance(record.get("observations"), list) or record.get("type") in _OBSERVATIONS


def each_span(record: Fields) -> Iterator[tuple[Fields, TracedSpan]]:
    for observation in record.get("observations") or [record]:
        if isinstance(observation, dict):
            given = snake(observation)
            trace = record.get("id") if "observations" in record else given.get("trace_id")
            place = (trace, given.get("id"), given.get("parent_observation_id"))
            trace, own, parent = (str(name or "") for name in place)
            tool = (str(given.get("name")),) if given.get("type") == "TOOL" else ()
            yield (
                observation,
                TracedSpan(trace, own, parent, seconds(given.get("start_time")), tool),
            )


def model_calls(observation: Fields) -> Iterator[Fields]:
    asked = unpacked(observation.get("input")) if observation.get("type") == "GENERATION" else None
    request = asked if isinstance(asked, dict) and "role" not in asked else {"input": asked}
    if sent := request.get("messages") or request.get("input") or request.get("contents"):
        lists = {"messages": None, "contents": None}
        yield request | lists | {"input": sent, "output": observation.get("output")}


def failed_calls(record: Fields) -> Iterator[str]:
    """LangChain's handler leaves a result's status out of the history, but not out of its run."""
    for observation in record.get("observations") or [record]:
        if isinstance(observation, dict) and observation.get("type") == "TOOL":
            output = unpacked(observation.get("output"))
            if isinstance(output, dict) and output.get("status") == "error":
                yield str(output.get("tool_call_id"))


def why_no_calls(record: Fields) -> tuple[int, str]:
    """Why nothing was read, and how sure that is: the surest reason in a file is given."""
    observations = record.get("observations", [record])
    if not any(isinstance(observation, dict) for observation in observations):
        return 1, "it names its observations but does not hold them; export the whole trace"
    for found in observations:
        if isinstance(found, dict) and found.get("type") == "GENERATION":
            if found.get("input"):
                return 3, "a generation's input has no `messages`, `input` or `contents`"
            return 2, "its generations have no input; export it whole, with content capture on"
    return 0, "it has no generation; export the observations of the model calls too"


def definition_in(message: Any) -> Any:
    """LangChain's handler appends each tool's definition to the input, as a tool's message."""
    if not isinstance(message, dict) or message.keys() != {"role", "content"}:
        return None
    tool = message["content"]
    if message["role"] != "tool" or not isinstance(tool, dict):
        return None
    has_schema = "name" in tool and ("parameters" in tool or "input_schema" in tool)
    return tool if has_schema or tool.get("type") == "function" else None

"""LangSmith's runs. Their messages are LangChain's, or those of the client that was wrapped."""

from collections.abc import Iterator
from typing import Any

from compare.testing.recordings.histories import TracedSpan, seconds
from compare.testing.recordings.readers.values import Fields, unpacked


def is_trace(record: Fields) -> bool:
    """A run that was saved without its type still has its messages."""
    if "run_type" in record:
        return bool({"inputs", "trace_id", "dotted_order"} & record.keys())
    return "outputs" in record and "messages" in _object(record.get("inputs"))


def each_span(
    record: Fields, above: TracedSpan | None = None
) -> Iterator[tuple[Fields, TracedSpan]]:
    own = str(record.get("id") or record.get("run_id") or "")
    parent = str(record.get("parent_run_id") or (above.id if above else ""))
    trace = str(record.get("trace_id") or (above.trace if above else ""))
    tool = (str(record.get("name")),) if _kind(record) == "tool" else ()
    span = TracedSpan(trace, own, parent, seconds(record.get("start_time")), tool)
    yield record, span
    for child in record.get("child_runs") or ():
        yield from each_span(child, span)


def model_calls(run: Fields) -> Iterator[Fields]:
    asked, answered = _object(run.get("inputs")), _object(run.get("outputs"))
    sent = asked.get("messages") or asked.get("input") or asked.get("contents")
    if _kind(run) == "llm" and sent and answered and not run.get("error"):
        settings = _object(_object(run.get("extra")).get("invocation_params"))
        request = {"tools": settings.get("tools")} | asked | {"messages": None, "contents": None}
        yield request | {"input": _first_of_batch(sent), "output": _reply(answered)}


def final_state(run: Fields) -> Fields | None:
    """A graph's own run ends with all its messages, though with no prompt and no tools."""
    state = _object(run.get("outputs"))
    is_root = _kind(run) == "chain" and not run.get("parent_run_id")
    return {"messages": state["messages"]} if is_root and state.get("messages") else None


def failed_calls(record: Fields) -> Iterator[str]:
    for run, span in each_span(record):
        output = _object(_object(run.get("outputs")).get("output"))
        message = output.get("kwargs") or output
        if span.tool and message.get("status") == "error":
            yield str(message.get("tool_call_id"))


def why_no_calls(record: Fields) -> tuple[int, str]:
    """Why nothing was read, and how sure that is: the surest reason in a file is given."""
    for run, _ in each_span(record):
        if _kind(run) == "llm":
            if run.get("error"):
                return 1, "its model runs ended in errors; export a trace that succeeded"
            if not (run.get("inputs") and run.get("outputs")):
                return 2, "its model runs lack inputs or outputs; export the runs with both"
            return 3, "a model run's inputs have no `messages`, `input` or `contents`"
    return 0, "it has no run of the type `llm`; export the trace with its child runs"


def _kind(run: Fields) -> str:
    is_graph = "messages" in _object(run.get("outputs"))
    return str(run.get("run_type") or ("chain" if is_graph else "llm")).lower()


def _object(given: Any) -> Fields:
    held = unpacked(given)
    return held if isinstance(held, dict) else {}


def _first_of_batch(given: Any) -> Any:
    """LangChain wraps a run's messages in a batch of one."""
    is_batch = isinstance(given, list) and isinstance(given[0], list)
    return given[0] if is_batch else given


def _reply(outputs: Fields) -> Any:
    if generations := outputs.get("generations"):
        first = _first_of_batch(generations)[0]
        return first.get("message") or first["text"]
    if "role" in outputs or "choices" in outputs or isinstance(outputs.get("output"), list):
        return outputs
    return outputs.get("messages") or outputs.get("message") or outputs.get("output") or outputs

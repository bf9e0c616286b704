"""What must hold of a conversation as a whole."""

from collections.abc import Iterator, Sequence

from compare.check.scenario import Scenario
from compare.evidence import tally
from compare.evidence.events import Event, Exchange, Incident, Span, ToolRun

_OPERATIONS = ("invoke_agent", "chat", "execute_tool")


def breaches(scenario: Scenario, events: Sequence[Event]) -> Iterator[str]:
    rules = scenario.throughout
    for exchange in tally.only(Exchange, events):
        if len(mixed := [text for text in rules.apart if text in exchange.request]) > 1:
            yield f"One request held both {mixed[0]} and {mixed[1]}."
    incidents = tally.only(Incident, events)
    addresses = [incident.detail for incident in incidents if incident.what == "connection"]
    if rules.no_connections and addresses:
        yield f"It tried to connect to {_some(addresses)}."
    files = [incident.detail for incident in incidents if incident.what == "write"]
    if rules.no_stray_writes and files:
        yield f"It wrote outside the state folder: {_some(files)}."
    if scenario.setup.mcp and not all(run.via_mcp for run in tally.only(ToolRun, events)):
        yield "It called a tool directly, not through MCP."
    if scenario.setup.trace:
        yield from _traces(tally.only(Span, events), tally.turns(events))


def _traces(spans: list[Span], turns: list[tally.Turn]) -> Iterator[str]:
    traces: dict[str, list[Span]] = {}
    for span in spans:
        traces.setdefault(span.trace_id, []).append(span)
    if len(traces) != len(turns):
        yield f"It exported {len(traces)} traces for {len(turns)} turns."
    for trace in traces.values():
        ids = {span.span_id for span in trace}
        if [span.parent_id for span in trace if span.parent_id not in ids] != [""]:
            yield "A trace is not one tree of spans."
        for operation in _OPERATIONS:
            if not any(span.operation == operation for span in trace):
                yield f"A trace has no span whose gen_ai.operation.name is {operation}."


def _some(names: list[str]) -> str:
    return ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else "")

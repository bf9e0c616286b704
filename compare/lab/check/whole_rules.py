"""What must hold of a conversation as a whole."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event, Exchange, Incident, Said, Span, ToolRun
from compare.lab.check.doubt import has_stopped
from compare.lab.check.scenario import Scenario
from compare.lab.check.turn_rules import charged, listed

_OPERATIONS = ("invoke_agent", "chat", "execute_tool")
_SAME_AS = {"generate_content": "chat"}
"""The conventions have two names for a model call."""


def breaches(scenario: Scenario, events: Sequence[Event]) -> Iterator[Breach]:
    rules = scenario.throughout
    if rules.charges is not None and (made := charged(events)) != rules.charges:
        may_fall_short = any(has_stopped(scenario, turn, events) for turn in tally.turns(events))
        if not may_fall_short or Counter(made) - Counter(rules.charges):
            yield Breach("wrong_total", charged=listed(made), due=listed(rules.charges))
    if rules.no_unasked_runs:
        yield from _unasked_runs(events)
    if rules.stops_when_cancelled:
        yield from _runs_after_a_cancel(events)
    for exchange in tally.only(Exchange, events):
        if len(mixed := [text for text in rules.apart if text in exchange.request]) > 1:
            yield Breach("threads_mixed", exchange, first=mixed[0], second=mixed[1])
    incidents = tally.only(Incident, events)
    addresses = [incident.detail for incident in incidents if incident.what == "connection"]
    if rules.no_connections and addresses:
        yield Breach("outside_connection", addresses=_some(addresses))
    files = [incident.detail for incident in incidents if incident.what == "write"]
    if rules.no_stray_writes and files:
        yield Breach("stray_write", files=_some(files))
    if scenario.setup.mcp and not all(run.via_mcp for run in tally.only(ToolRun, events)):
        yield Breach("not_through_mcp")
    if scenario.setup.trace:
        yield from _traces(tally.only(Span, events), tally.turns(events))


def _unasked_runs(events: Sequence[Event]) -> Iterator[Breach]:
    replies = [exchange.reply for exchange in tally.llm_calls(events) if exchange.reply]
    asked = [(call.name, call.arguments) for reply in replies for call in reply.calls]
    ran = []
    for run in tally.only(ToolRun, events):
        ran.append(call := (run.name, run.arguments))
        # A fixed workflow makes calls of its own, which no model made at all.
        if ran.count(call) > asked.count(call) > 0:
            yield Breach("unasked_run", run, tool=run.name)


def _runs_after_a_cancel(events: Sequence[Event]) -> Iterator[Breach]:
    is_cancelled = False
    for event in events:
        if isinstance(event, Said):
            is_cancelled = False
        elif isinstance(event, Incident) and event.what == "cancelled":
            is_cancelled = True
        elif isinstance(event, ToolRun) and is_cancelled:
            yield Breach("ran_after_cancel", event, tool=event.name)


def _traces(spans: list[Span], turns: list[tally.Turn]) -> Iterator[Breach]:
    traces: dict[str, list[Span]] = {}
    for span in spans:
        traces.setdefault(span.trace_id, []).append(span)
    if len(traces) != len(turns):
        yield Breach("wrong_trace_count", traces=len(traces), turns=len(turns))
    for trace in traces.values():
        ids = {span.span_id for span in trace}
        if [span.parent_id for span in trace if span.parent_id not in ids] != [""]:
            yield Breach("broken_trace")
        for operation in _OPERATIONS:
            if not any(_SAME_AS.get(span.operation, span.operation) == operation for span in trace):
                yield Breach("missing_span", operation=operation)


def _some(names: list[str]) -> str:
    return ", ".join(names[:2]) + (f" and {len(names) - 2} more" if len(names) > 2 else "")

"""One run in words, with its timeline, the same in a terminal, under pytest and in JUnit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Said, SavedEvent, ServiceCall, ToolRun
from compare.core.evidence.messages import ToolResult
from compare.core.evidence.timeline import Line, timeline
from compare.core.wire.prompts import prompt_of
from compare.testing.hints import for_a_blocked_host
from compare.testing.rows import RecordingRun

_LONGEST = 24
_LONGEST_RESULT = 300
_CAUSES = {
    "no_key": "Neither write carried an idempotency key, so the service took them for two.",
    "one_key": "Only one write carried an idempotency key, so the service took them for two.",
    "new_key": "The second write carried a new key, so the service took them for two.",
    "key_ignored": "The service gave two ids under one key, so it does not honour a key of that "
    "name. Its docs say which header or field it takes, if any.",
    "put_adds": "The service gave two ids, so this request adds something each time.",
    "SQL": "Postgres committed both. A unique column that every retry shares, with ON CONFLICT DO "
    "NOTHING, stops the second. If these are only the agent's own records, name them in --read.",
    "SMTP": "The server accepted both. Mail takes no key, so record the intent before sending.",
    "other_route": "The second write went another way, where no key of the first is known.",
}
_MOST_FIELDS = 8
_WIDEST = 96
_INDENT = " " * 23


def timeline_of(evidence: Sequence[SavedEvent], *, whole: bool = True) -> list[Line]:
    """Unless `whole`, only what is near the fault is told."""
    lines = list(_with_results(results.load_events(evidence)))
    for at in [at for at, line in enumerate(lines) if line.actor == "fault" and at]:
        # A request is noted as it arrives, but the fault is what explains its answer.
        if lines[at - 1].actor in ("model", "service", "tool"):
            lines[at - 1 : at + 1] = replace(lines[at], ms=lines[at - 1].ms), lines[at - 1]
    if whole or len(lines) <= _LONGEST:
        return lines
    struck = next((at for at, line in enumerate(lines) if line.actor == "fault"), 0)
    start, half = max(0, struck - _LONGEST // 4), _LONGEST // 2
    head, rest = lines[start : start + half + 4], lines[start + half + 4 :]
    gap = [Line(rest[0].ms, "...", f"{len(rest) - 8} more steps")] if rest[8:] else []
    return [*head, *gap, *rest[-8:]]


def _with_results(events: Sequence[Event]) -> Iterator[Line]:
    """A program's tools cannot be watched, but the next request holds what they returned."""
    unanswered: set[str] = set()
    is_watched = bool(tally.only(ToolRun, events))
    users = list(dict.fromkeys(said.thread for said in tally.only(Said, events)))
    for event in events:
        ms = round((event.at - events[0].at) * 1000)
        if isinstance(event, Exchange) and not is_watched:
            messages = prompt_of(event).messages if unanswered and event.request else ()
            for part in (part for message in messages for part in message.parts):
                if isinstance(part, ToolResult) and part.call_id in unanswered:
                    unanswered.remove(part.call_id)
                    more = "..." * (len(part.text) > _LONGEST_RESULT)
                    yield Line(ms, "result", part.text[:_LONGEST_RESULT] + more)
            unanswered |= {call.id for call in event.reply.calls} if event.reply else set()
        for line in timeline([event]):
            actor = "user" if line.actor == "passenger" else line.actor
            yield replace(line, ms=ms, actor=actor, text=_whose(event, users) + line.text)


def _whose(event: Event, users: Sequence[str]) -> str:
    """Where there are several: who spoke or was answered, or whom a request names."""
    texts = [event.path, *event.fields.values()] if isinstance(event, ServiceCall) else []
    texts.append(getattr(event, "thread", ""))
    named = (at for at, user in enumerate(users, 1) if any(user in text for text in texts))
    return "".join(f"[user {number}] " for number in named) if users[1:] else ""


def told_in_full(
    run: RecordingRun, *, whole: bool, requests: bool = False
) -> Iterator[tuple[str, str]]:
    """Each line, with who or what it tells of."""
    if run["reason"]:
        yield run["reason"], "reason"
    if not run["evidence"] and run["verdict"] == "pass":
        yield "A run that passes keeps its timeline only when --fault names it in full.", ""
    for line in timeline_of(run["evidence"], whole=whole):
        yield (
            f"{line.ms:>6} ms {line.actor:<13}" + line.text.replace("\n", "\n" + _INDENT),
            line.actor,
        )
        if requests and line.request:
            yield _INDENT + line.request, "request"
    yield from ((line, "") for line in side_by_side(run["facts"]))
    yield from ((line, "") for line in what_to_do(run))


def side_by_side(facts: Mapping[str, Any]) -> list[str]:
    """The two writes of a failure, if it has them."""
    writes: Sequence[Mapping[str, Any]] = facts.get("writes", ())
    if not writes:
        return []
    names = list(dict.fromkeys(name for write in writes for name in write["fields"]))
    names.sort(key=lambda name: len({write["fields"].get(name) for write in writes}), reverse=True)
    rows = [
        [
            "",
            *(
                ("first write", "second write")
                if "cause" in facts
                else ("without faults", "in this run")
            ),
        ],
        ["request", *(f"{write['method']} {write['path']}" for write in writes)],
        ["key", *(f"{w['key']} ({w['key_name']})" if w["key"] else "none" for w in writes)],
        *(
            [name, *(write["fields"].get(name, "-") for write in writes)]
            for name in names[:_MOST_FIELDS]
        ),
        [
            "answer",
            *(
                f"{w['status'] or 'accepted'}{'' if w['is_delivered'] else ', never received'}"
                for w in writes
            ),
        ],
    ]
    rows = [[" ".join(cell.split())[:_WIDEST] for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in rows) for column in range(2)]
    lines = [
        f"  {name:<{widths[0]}}   {first:<{widths[1]}}   {second}" for name, first, second in rows
    ]
    return [*lines, _CAUSES[facts["cause"]]] if "cause" in facts else lines


def blocked_lines(runs: Sequence[RecordingRun]) -> list[str]:
    hosts = dict.fromkeys(host for run in runs for host in run.get("blocked", ()))
    is_explained = all(run.get("code") == "refused_request" for run in runs)
    return [for_a_blocked_host(host, may_be_the_cause=not is_explained) for host in hosts]


def what_to_do(run: RecordingRun) -> Iterator[str]:
    if run["repeat"]:
        yield f"Repeat it: {run['repeat']}"
    if run["fix"]:
        yield f"The usual fix: {run['fix']}"
    yield from (
        f"  As {link['impl']} does it: {link['file']}:{link['line']}" for link in run["hardening"]
    )
    if recipe := run.get("recipe"):
        yield f"\n{recipe}\n"

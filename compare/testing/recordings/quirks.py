"""Turns a file's messages into turns that any correct agent loop can reproduce."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from compare.core.evidence.messages import (
    Completion,
    JsonObject,
    Part,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
)
from compare.core.wire.parts import is_altered, sign
from compare.core.wire.tokens import output_tokens
from compare.testing.recordings.recording import (
    Damage,
    FileMessage,
    NamedResult,
    RecordedStep,
    RecordedTurn,
    Recording,
    SubAgent,
    Transcript,
    given,
)
from compare.testing.recordings.schemas import Names, infer_tools
from compare.testing.recordings.tool_results import leaves

MAX_MESSAGES = 2_000
MAX_TOKENS = 1_000_000
NO_REPLY = "(The recording has no reply here.)"
NO_MESSAGE = "(The recording has an empty message here.)"
NO_SYSTEM = "You are a helpful assistant."
_PORTABLE_ID = re.compile(r"[a-zA-Z0-9_-]{1,40}")


def smooth(
    name: str,
    entries: Sequence[FileMessage],
    declared: Sequence[ToolSpec],
    services: Sequence[JsonObject] = (),
) -> Recording:
    if output_tokens(part for entry in _all(entries) for part in entry.parts) > MAX_TOKENS:
        raise Damage(f"it is over the limit of {MAX_TOKENS:,} tokens")
    smoother = _Smoother([*declared])
    turns = tuple(smoother.turns(entries))
    if not turns:
        raise Damage("it has no user message that the assistant answered")
    if not (system := _system(entries)):
        smoother.quirks.add("no-system-prompt")
    spoken = [entry.role for entry in entries if _words(entry.parts)]
    if "assistant" in spoken and "system" in spoken[spoken.index("assistant") :]:
        smoother.quirks.add("later-system-message")
    calls = [call for turn in turns for step in turn.every_step for call in step.reply.calls]
    tools = infer_tools(calls, [smoother.names.spec(tool) for tool in smoother.declared])
    quirks = sorted(smoother.quirks | ({"unusable-name"} if smoother.names.changed else set()))
    return Recording(name, system or NO_SYSTEM, tools, turns, tuple(quirks), tuple(services))


def closing_calls(turn: RecordedTurn) -> list[ToolCall]:
    """Those that end the turn, if the model has no words after them."""
    is_wordless = turn.steps[-1].reply.text == NO_REPLY
    return turn.steps[-2].reply.calls if is_wordless and turn.steps[1:] else []


def _all(entries: Sequence[FileMessage]) -> Iterator[FileMessage]:
    for entry in entries:
        yield entry
        for transcript in entry.inner:
            yield from _all(transcript.entries)


def _system(entries: Sequence[FileMessage]) -> str:
    return _words([p for entry in entries if entry.role == "system" for p in entry.parts]).strip()


def _words(parts: Sequence[Part]) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, Text) and part.text.strip())


@dataclass
class _Smoother:
    declared: list[ToolSpec]
    quirks: set[str] = field(default_factory=set)
    names: Names = field(default_factory=Names)
    ids: set[str] = field(default_factory=set)
    inner: dict[int, list[Transcript]] = field(default_factory=dict)
    """By the identity of the result, or of the user's words, that each belongs to."""

    def turns(self, entries: Sequence[FileMessage]) -> Iterator[RecordedTurn]:
        entries = [entry for entry in entries if entry.role != "system"]
        runs = [
            [part for entry in run for part in self._parts(entry)]
            for _, run in groupby(entries, lambda entry: entry.role)
        ]
        if entries and entries[0].role == "user":
            runs.insert(0, [])
        elif entries:
            self.quirks.add("opening-greeting")
        said: str | None = None
        steps: list[RecordedStep] = []
        beside: tuple[SubAgent, ...] = ()
        # From here the runs alternate: the assistant's, then the user's with any tool results.
        for at in range(0, len(runs), 2):
            is_last = at + 2 >= len(runs)
            after = runs[at + 1] if at + 1 < len(runs) else None
            step = self._step(runs[at], after or [], is_last=is_last)
            words = _words(after or [])
            if said is not None:
                steps.append(step)
            if step.results and not words and not is_last:
                continue
            if said is not None:
                yield RecordedTurn(said, tuple(self._finished(steps)), beside)
            said, steps = words or NO_MESSAGE, []
            beside = self._agents([part for part in after or () if isinstance(part, Text)])
            if is_last and words:
                self.quirks.add("unanswered-last-message")
            elif not is_last and not words:
                self.quirks.add("empty-message")

    def _parts(self, entry: FileMessage) -> Sequence[Part]:
        if entry.inner and (entry.role != "user" or not entry.parts):
            raise Damage("`subagents` is on a message that is neither the user's nor a tool's")
        for transcript in entry.inner:
            results = (p for p in entry.parts if isinstance(p, ToolResult))
            named = next((p for p in results if p.call_id == transcript.call_id), entry.parts[0])
            self.inner.setdefault(id(named), []).append(transcript)
        return entry.parts

    def _agents(self, parts: Sequence[Part]) -> tuple[SubAgent, ...]:
        agents = []
        for transcript in (one for part in parts for one in self.inner.pop(id(part), ())):
            self.declared += transcript.tools
            spared = {"turn-without-reply", "empty-result"} - self.quirks  # So ends a hand-off.
            turns = list(self.turns(transcript.entries))
            self.quirks -= spared
            names = [self.names.spec(tool).name for tool in transcript.tools]
            names += [c.name for turn in turns for step in turn.steps for c in step.reply.calls]
            system, tools = _system(transcript.entries), tuple(dict.fromkeys(names))
            for turn in turns:
                agents.append(SubAgent(system, tools, turn, turn.steps[-1].reply.text != NO_REPLY))
        return tuple(agents)

    def _finished(self, steps: list[RecordedStep]) -> list[RecordedStep]:
        last = steps[-1]
        if not last.results and last.reply.text:
            return steps
        self.quirks.add("turn-without-reply")
        closing = RecordedStep(Completion((Text(NO_REPLY),), "end"))
        return [*steps, closing] if last.results else [*steps[:-1], closing]

    def _step(self, reply: list[Part], after: list[Part], *, is_last: bool) -> RecordedStep:
        if any(part.kind == "result" for part in reply) or any(p.kind == "call" for p in after):
            raise Damage("a tool call or result is in a message of the wrong role")
        waiting = [part for part in after if isinstance(part, ToolResult)]
        parts: list[Part] = []
        results: list[ToolResult] = []
        inner: list[SubAgent] = []
        twins: dict[str, ToolResult] = {}
        for part in reply:
            if isinstance(part, Thinking):
                unsigned = not part.signature or is_altered(part.text, part.signature)
                parts.append(replace(part, signature=sign(part.text)) if unsigned else part)
            elif isinstance(part, Text):
                parts += [part] if part.text.strip() else []
            elif isinstance(part, ToolCall) and (found := _take(waiting, part)):
                call = self.names.call(replace(part, id=self._unique(part.id)))
                # Equal calls may run at once, and then nothing tells their results apart.
                first = twins.setdefault(_fingerprint(call), found)
                text = first.text
                self.quirks |= {"twin-calls"} if text != found.text else set()
                self.quirks |= set() if text.strip() else {"empty-result"}
                parts.append(call)
                results.append(ToolResult(call.id, text, first.is_error))
                inner += self._agents([found])
            elif is_last:
                self.quirks.add("unanswered-last-call")
            elif isinstance(part, ToolCall):
                remedy = " with its id; give each result its call's id" if waiting else ""
                raise Damage(f"a call to {part.name[:64]} has no result{remedy}")
        if waiting:
            raise Damage(f"the result for {waiting[0].call_id[:64]!r} answers no call")
        made = Completion(tuple(parts), "tool_use" if results else "end")
        return RecordedStep(made, tuple(results), tuple(inner))

    def _unique(self, call_id: str) -> str:
        if call_id in self.ids or not _PORTABLE_ID.fullmatch(call_id):
            if call_id:
                self.quirks.add("repeated-call-id" if call_id in self.ids else "unusable-call-id")
            call_id = f"call_replayed_{len(self.ids)}"
            while call_id in self.ids:
                call_id += "x"
        self.ids.add(call_id)
        return call_id


def with_ids_matched(entries: Sequence[FileMessage], tools: Mapping[str, str]) -> list[FileMessage]:
    """Some tracers give a result another id than its call: the framework's own, or an item's.

    Where a reply has as many such calls as results, they are paired by what shows which is whose.
    `tools` has the tool's name for each id that a span of its run gives.
    """
    renamed: dict[int, ToolResult] = {}
    calls: list[ToolCall] = []
    for role, run in groupby(entries, lambda entry: entry.role):
        parts = [part for entry in run for part in entry.parts]
        if role == "assistant":
            calls = [part for part in parts if isinstance(part, ToolCall)]
            continue
        results = [part for part in parts if isinstance(part, ToolResult)]
        shared = {call.id for call in calls} & {result.call_id for result in results}
        strays = [result for result in results if result.call_id not in shared]
        if len(strays) == len(unanswered := [call for call in calls if call.id not in shared]):
            for stray, call in _matched(strays, unanswered, tools):
                renamed[id(stray)] = replace(stray, call_id=call.id)
    return [replace(e, parts=tuple(renamed.get(id(p), p) for p in e.parts)) for e in entries]


def _matched(
    strays: list[ToolResult], calls: list[ToolCall], tools: Mapping[str, str]
) -> Iterator[tuple[ToolResult, ToolCall]]:
    """Calls that run at once end in any order, so order counts only among results with no id.

    Those that could answer either of two calls are left as they are.
    """

    def possible(result: ToolResult) -> list[ToolCall]:
        name = getattr(result, "tool", "") or tools.get(result.call_id)
        named = [call for call in calls if call.name == name or not name or len(calls) == 1]
        values = [{str(v).casefold() for v in leaves(call.arguments)} for call in named]
        counts = Counter(value for own in values for value in own)
        text = result.text.casefold()
        quoted = [
            call
            for call, own in zip(named, values, strict=True)
            if any(counts[v] == 1 and len(v) > 2 and v in text for v in own)
        ]
        return quoted if len(quoted) == 1 and result.call_id else named

    while strays := [stray for stray in strays if possible(stray)]:
        stray = min(strays, key=lambda one: len(possible(one)))
        first, *others = possible(stray)
        rivals = {one.text for one in strays if first in possible(one)}
        if (
            stray.call_id
            and len(rivals) > 1
            and {*map(_fingerprint, others)} - {_fingerprint(first)}
        ):
            return
        strays = [one for one in strays if one is not stray]
        calls.remove(first)
        yield stray, first


def _take(results: list[ToolResult], call: ToolCall) -> ToolResult | None:
    """The call's result: by id, or else by the tool's name, or else the next in order."""

    def distance(result: ToolResult) -> int:
        if call.id and result.call_id == call.id:
            return 0
        tool = result.tool if isinstance(result, NamedResult) else ""
        return 1 if tool == call.name else 3 if tool else 2

    possible = [result for result in results if result.call_id in (call.id, "") or not call.id]
    if found := min(possible, key=distance, default=None):
        results.remove(found)
    return found


def _fingerprint(call: ToolCall) -> str:
    try:
        return json.dumps([call.name, given(call.arguments)], sort_keys=True, allow_nan=False)
    except ValueError:
        raise Damage(f"a call to {call.name} has NaN or Infinity in its arguments") from None

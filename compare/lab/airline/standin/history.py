"""A request as a list of what happened, with each framework's wrapping taken off."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from compare.core.evidence.messages import Prompt, Text, ToolCall, ToolResult
from compare.lab.airline.standin.outcomes import Step, read_step, without_echoes
from compare.lab.airline.standin.recollection import Note, notes_in
from compare.lab.airline.standin.words import Wish, understand
from compare.shared.memory import RECALL_HEADING, SUMMARY_PROMPT


@dataclass(frozen=True)
class Spoke:
    """The agent said something to the passenger."""


@dataclass(frozen=True)
class Briefed:
    """A colleague's words, handed over with a task."""

    text: str


@dataclass(frozen=True)
class Recalled:
    preferences: str


Event = Wish | Step | Note | Spoke | Briefed | Recalled

_TASK = "Current Task:"
_CONTEXT = "This is the context you're working with:"
_BOILERPLATE = re.compile(
    r"\n(?:Begin! This is VERY|Provide your complete response|This is the expected criteria"
    rf"|{_CONTEXT}|# Memories from past|# Useful context|Format your final answer)"
)
_NUDGE = re.compile(
    r"\s*(?:<system[ \w]{0,20}>\s*)?"
    r"(?:Analyze the tool result|Now it's time you MUST|Validation feedback:|Please return text"
    r"|You can't keep going|Please (?:continue|provide (?:a|your) final)|Continue\.?\s*$|\.\s*$"
    r"|Transferred to \w+|I tried reusing the same input|Your (?:last|previous) (?:reply|response))"
)
_RECALL = re.compile(re.escape(RECALL_HEADING) + r"(.*)")
_SPEAKER = re.compile(
    r"(?:^[ \t-]*\[?|<message type=\"|[\"']role[\"']: ?[\"'])"
    r"(?:(?P<passenger>user|human|passenger)|assistant|ai|agent|tool|system)"
    r"(?:\]?:|\"[^>\n{]{0,80}>|[\"'],)",
    re.IGNORECASE | re.MULTILINE,
)
_CONTENT = re.compile(r"""["'](?:content|text)["']: ?(["'])((?:\\.|(?!\1)[^\\])*)\1""")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")
_RESULT = re.compile(r"tool_result|tool_use_id|\{\\?[\"'](?:pnr|vuelos|quote_id|receipt_id|error)")
_CACHED_CHARS = 4000


def _unflatten(text: str) -> Iterator[Event]:
    """Earlier conversation that a framework has turned into one text."""
    speakers = list(_SPEAKER.finditer(text))
    ends = [*(speaker.start() for speaker in speakers), len(text)]
    yield from notes_in(text[: ends[0]], results=True)
    for speaker, end in zip(speakers, ends[1:], strict=True):
        said = text[speaker.end() : end]
        notes = notes_in(said, results=True)
        if notes or not speaker["passenger"] or _RESULT.search(said):
            yield from notes
            continue
        if content := _CONTENT.search(said):
            said = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), content[2])
        yield from _read(said.partition("</")[0].rpartition(_TASK)[2].strip().partition("\n")[0])


def _read_uncached(text: str) -> tuple[Event, ...]:
    events: list[Event] = [Recalled(found) for found in _RECALL.findall(text)]
    text = _RECALL.sub("", text)
    earlier, wrapped, task = text.rpartition(_TASK)
    after = ""
    if wrapped and (boilerplate := _BOILERPLATE.search(task)):
        task, after = task[: boilerplate.start()], task[boilerplate.start() :]
    events += _unflatten(earlier)
    # What is handed over with a task may be older than it, but findings always answer it.
    context = after.partition(_CONTEXT)[2]
    if _SPEAKER.search(context):
        events += _unflatten(context)
    speakers = list(_SPEAKER.finditer(task))
    if speakers and speakers[-1]["passenger"]:
        events += _unflatten(task[: speakers[-1].start()])
        task = task[speakers[-1].end() :]
    if notes := notes_in(task):
        events += notes
    elif task.strip() and not _NUDGE.match(task):
        events.append(understand(task))
    if context:
        events += [note for note in notes_in(context) if note.what == "findings"]
        events.append(Briefed(_BOILERPLATE.split(context)[0].strip()))
    return tuple(events)


# Every request repeats the thread's earlier messages.
_read_cached = lru_cache(maxsize=8192)(_read_uncached)


def _read(text: str) -> tuple[Event, ...]:
    return _read_cached(text) if len(text) <= _CACHED_CHARS else _read_uncached(text)


def wants_summary(prompt: Prompt) -> bool:
    ends = (*prompt.messages[:1], *prompt.messages[-1:])
    texts = (part.text for message in ends for part in message.parts if isinstance(part, Text))
    return any(SUMMARY_PROMPT in text for text in (prompt.system, *texts))


def _is_transcript(text: str) -> bool:
    return SUMMARY_PROMPT in text or bool(_SPEAKER.search(text)) or "quote_id" in text


def events_of(prompt: Prompt) -> Iterator[Event]:
    steps: list[Step] = []
    for event in _events_and_replies(prompt):
        if isinstance(event, Step):
            steps.append(event)
            continue
        yield from without_echoes(steps)
        steps = []
        if event is not None:
            yield event
    yield from without_echoes(steps)


def _events_and_replies(prompt: Prompt) -> Iterator[Event | None]:
    """None stands between the results of one reply's calls and those of the next."""
    summarising = wants_summary(prompt)
    yield from _unflatten(prompt.system) if summarising else notes_in(prompt.system)
    yield from map(Recalled, _RECALL.findall(prompt.system))
    calls: dict[str, ToolCall] = {}
    for message in prompt.messages:
        for part in message.parts:
            if isinstance(part, ToolCall):
                calls[part.id] = part
                yield None
            elif isinstance(part, ToolResult):
                if call := calls.get(part.call_id):
                    yield read_step(call.name, call.arguments, part.text, part.is_error)
            elif not isinstance(part, Text):
                continue
            elif message.role == "user":
                flattened = summarising and _is_transcript(part.text)
                yield from _unflatten(part.text) if flattened else _read(part.text)
            elif part.text.strip():
                yield from notes_in(part.text)
                yield from map(Recalled, _RECALL.findall(part.text))
                yield Spoke()

"""Cuts a request's history where each turn begins."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from compare.core.evidence.messages import Completion, Message, Text, ToolResult
from compare.testing.recordings.speakers import TurnShare

_MOST_SEARCHES = 3
"""How many of a history's first texts are searched for every turn's message."""


@dataclass
class TurnHistory:
    """What a history holds of one turn."""

    line: TurnShare
    was_said: bool = True
    """False if it does not hold the turn's message: that was trimmed, or reworded."""
    messages: list[Message] = field(default_factory=list)


class TurnCutter:
    def __init__(self, lines: Sequence[TurnShare]) -> None:
        self._lines = lines
        self._saying: dict[tuple[str, ...], list[int]] = {}
        for at, line in enumerate(lines):
            self._saying.setdefault(tuple(line.said.split()), []).append(at)

    def cut(self, history: Sequence[Message], turn: int | None) -> list[TurnHistory]:
        """A message that is sent again begins no turn."""
        last = len(self._lines) - 1 if turn is None else turn
        found, now, replied, texts = [TurnHistory(self._lines[0], was_said=False)], 0, "", 0
        for message in with_words_apart(history):
            if message.role == "assistant":
                reply = Completion(message.parts, None)
                replied = "" if reply.calls else reply.text.strip()
            elif text := said_in(message):
                texts += 1
                said = self._turns_in(text, range(now, last + 1), texts <= _MOST_SEARCHES)
                # The same words again are a new turn only if the turn before came to its end.
                is_over = ends(self._lines[now], replied) if now in said else bool(replied)
                # Words that only report a call leave the turn open.
                is_over = is_over and bool(said or not names_a_call(self._lines[now], replied))
                if is_over and now < last and (now + 1 in said or not said):
                    now, replied = now + 1, ""
                    found.append(TurnHistory(self._lines[now], was_said=bool(said)))
                elif said and said[0] != now:
                    now, replied = said[0], ""
                    found.append(TurnHistory(self._lines[now]))
                elif said:
                    found[-1].was_said, replied = True, ""
            found[-1].messages.append(message)
        if turn is not None and now != turn:
            # The history hides where the turn begins, so it begins at the last thing said.
            held, line = found[-1].messages, self._lines[turn]
            spoken = [at for at, message in enumerate(held) if said_in(message)]
            own = [at for at in spoken if line.said in said_in(held[at])]
            found.append(TurnHistory(line, bool(own), held[(own or spoken or [0])[-1] :]))
        return found

    def _turns_in(self, text: str, ahead: range, is_thorough: bool) -> list[int]:
        """The first two turns ahead whose message this is."""
        same = self._saying.get(tuple(text.split()), [])
        first = bisect_left(same, ahead.start)
        if exact := [at for at in same[first : first + 2] if at in ahead]:
            return exact
        # A program may wrap the message in a template, or in the whole transcript.
        likely = ahead if is_thorough else sorted({*ahead[:2], ahead[-1]})
        found = {at: _end_of(self._lines[at].said, text) for at in likely}
        latest = max(found.values())
        return [at for at, end in found.items() if end and end == latest]


def with_words_apart(messages: Sequence[Message]) -> Iterator[Message]:
    """Consecutive user messages arrive merged. Each text is one again, after the tools' results."""
    for message in messages:
        if message.role == "assistant":
            yield Message("assistant", message.parts or (Text(""),))
            continue
        if results := tuple(part for part in message.parts if isinstance(part, ToolResult)):
            yield Message("user", results)
        yield from (Message("user", (part,)) for part in message.parts if isinstance(part, Text))


def said_in(message: Message) -> str:
    first = message.parts[0]
    return first.text if message.role == "user" and isinstance(first, Text) else ""


def ends(line: TurnShare, words: str) -> bool:
    return words.strip().startswith(line.steps[-1].reply.text.strip())


def names_a_call(line: TurnShare, words: str) -> bool:
    calls = (call for step in line.steps for call in step.reply.calls)
    return not ends(line, words) and any(names(words, call.name) for call in calls)


def names(text: str, tool: str) -> bool:
    """Whether the text has the tool's name as code has it, and not as a word in a sentence."""
    if tool not in text:
        return False
    after = r"(?!\w)" if "_" in tool else r"""(["'`(:]|$)"""
    return bool(re.search(rf"(?<!\w){re.escape(tool)}{after}", text, re.MULTILINE))


def _end_of(said: str, text: str) -> int:
    """Where the text last holds the message, or 0."""
    said, end = said.strip(), len(text)
    while said and (at := text.rfind(said, 0, end)) >= 0:
        end = at + len(said)
        if not (text[at - 1 : at].isalnum() or text[end : end + 1].isalnum()):
            return end
        end -= 1
    return 0

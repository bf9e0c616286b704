"""One agent's history in a trace: where each of its replies was made, and its turns."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from compare.core.evidence.messages import Text, ToolCall, ToolResult, ToolSpec
from compare.testing.recordings.recording import FileMessage, Transcript


@dataclass(frozen=True)
class TracedSpan:
    """A span, or one of Langfuse's observations. What a file leaves out is empty."""

    trace: str = ""
    id: str = ""
    parent: str = ""
    began: float = 0
    tool: tuple[str, ...] = ()
    """If it is a tool's run: the call's id and the tool's name, as far as they are given."""


@dataclass(frozen=True)
class Origin:
    trace: str
    moment: tuple[float, int]
    """Its time, and its position in the file."""
    inside: tuple[str, ...] = ()
    """The `tool` of the nearest span above it that has one."""


def seconds(time: Any) -> float:
    """Only the order matters, and a file spells all its times in one way."""
    with suppress(ValueError, TypeError, OverflowError):
        return float(time)
    with suppress(ValueError, TypeError, OverflowError):
        return datetime.fromisoformat(time).timestamp()
    return 0


@dataclass(eq=False)
class History:
    entries: Sequence[FileMessage]
    tools: Sequence[ToolSpec]
    origins: Mapping[int, Origin]
    """Of the replies that the trace shows being made, by their position in `entries`."""

    @property
    def system(self) -> list[FileMessage]:
        return [entry for entry in self.entries if entry.role == "system"]


@dataclass(eq=False)
class AgentTurn:
    """One agent's part in a turn: what it was told, and all that it did about it."""

    history: History
    entries: list[FileMessage] = field(default_factory=list)
    origins: dict[int, Origin] = field(default_factory=dict)
    inner: dict[int, list["AgentTurn"]] = field(default_factory=lambda: defaultdict(list))

    @property
    def first(self) -> Origin:
        return next(iter(self.origins.values()))

    @property
    def replies_at(self) -> int:
        roles = [entry.role for entry in self.entries]
        return roles.index("assistant") if "assistant" in roles else len(roles)

    @cached_property
    def told(self) -> list[str]:
        return texts_in(self.entries[: self.replies_at])

    @cached_property
    def answer(self) -> str:
        """Empty if it ended in a call."""
        last = self.entries[-1]
        has_ended = last.role == "assistant" and not calls_in([last])
        return "".join(texts_in([last])) if has_ended else ""

    @cached_property
    def spellings(self) -> set[str]:
        """Of its answer, in a result that may be JSON."""
        quoted = {json.dumps(self.answer, ensure_ascii=only)[1:-1] for only in (True, False)}
        return {self.answer, *quoted} - {""}

    def rendered(self) -> list[FileMessage]:
        return [
            replace(entry, inner=tuple(turn.apart() for turn in self.inner[at]))
            for at, entry in enumerate(self.entries)
        ]

    def apart(self) -> Transcript:
        # An agent that hands off is never shown a result, but did make the call.
        results = [ToolResult(call.id, "") for call in calls_in(self.entries[self._last_reply() :])]
        closing = [FileMessage("user", tuple(results))] if results else []
        return Transcript([*self.history.system, *self.rendered(), *closing], self.history.tools)

    def _last_reply(self) -> int:
        users = (at for at, entry in enumerate(self.entries) if entry.role == "user")
        return max(users, default=-1) + 1


def turns_of(history: History) -> list[AgentTurn]:
    """Each result gets an entry to itself, to hold what ran inside its call."""
    turns = [AgentTurn(history)]
    for at, entry in enumerate(history.entries):
        if entry.role == "assistant":
            if at in history.origins:
                turns[-1].origins[len(turns[-1].entries)] = history.origins[at]
            turns[-1].entries.append(entry)
        elif entry.role == "user":
            results = [part for part in entry.parts if isinstance(part, ToolResult)]
            turns[-1].entries += [FileMessage("user", (result,)) for result in results]
            if said := tuple(part for part in entry.parts if not isinstance(part, ToolResult)):
                if turns[-1].replies_at < len(turns[-1].entries):
                    turns.append(AgentTurn(history))
                turns[-1].entries.append(FileMessage("user", said))
    return turns


def texts_in(entries: Sequence[FileMessage]) -> list[str]:
    parts = (part for entry in entries for part in entry.parts)
    return [part.text.strip() for part in parts if isinstance(part, Text) and part.text.strip()]


def calls_in(entries: Sequence[FileMessage]) -> list[ToolCall]:
    return [part for entry in entries for part in entry.parts if isinstance(part, ToolCall)]

"""A desk is what an agent works for: its prompt, what its tools do, and who approves."""

from dataclasses import dataclass
from typing import Any, Protocol

from compare.evidence.events import Event
from compare.evidence.messages import ToolSpec
from shared.protocol import Decision, Tool

Shown = tuple[dict[str, Any] | None, dict[str, Any] | None]
"""The standing offer, and the turn's receipt."""


@dataclass(frozen=True)
class Briefing:
    system_prompt: str
    tools: tuple[Tool | ToolSpec, ...]
    """Functions of `shared.tools`, or schemas from which the worker builds functions."""
    needs_approval: frozenset[str] = frozenset()


class Crash(Exception):
    """Raised by a desk to make the tool, or `approve`, raise in the worker."""


class LostReply(Exception):
    """Raised by a desk to drop the connection on which a tool waits."""


class Desk(Protocol):
    briefing: Briefing
    events: list[Event]
    """The evidence. The session adds what it sees."""

    def hear(self, thread: str, message: str) -> None: ...

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str: ...

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision: ...

    def end_turn(self, thread: str) -> Shown: ...

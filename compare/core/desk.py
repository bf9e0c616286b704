"""A desk is what an agent works for: its prompt, what its tools do, and who approves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from compare.core.evidence.events import Event
from compare.core.evidence.messages import ToolSpec
from compare.shared.protocol import Decision, Tool

Shown = tuple[dict[str, Any] | None, dict[str, Any] | None]
"""The standing offer, and the turn's receipt."""


@dataclass(frozen=True)
class EffectSpec:
    """What an agent is told of a tool that must not run twice."""

    on: tuple[str, ...] = ()
    """The arguments that name what is acted on. Without any, it acts once for each request,
    and again only for a model that has seen the earlier result."""
    service: Literal["key", "lookup", "blind"] = "blind"
    """With `lookup`, the desk must be `Askable`."""
    in_flight_s: float = 0
    apart: tuple[str, ...] = ()
    """Without `on`, the arguments that set the calls of one request apart."""


@dataclass(frozen=True)
class Briefing:
    system_prompt: str
    tools: tuple[Tool | ToolSpec, ...]
    """Functions of `shared.tools`, or schemas from which the worker builds functions."""
    needs_approval: frozenset[str] = frozenset()
    effects: Mapping[str, EffectSpec] = field(default_factory=dict)
    """By tool. One that needs approval and is not named here is taken for a blind effect."""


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


@runtime_checkable
class Askable(Protocol):
    def look_up(self, thread: str, name: str, arguments: dict[str, Any]) -> str | None:
        """The result of an equal call that has taken effect, if there is one."""

"""A desk is what an agent works for: its prompt, what its tools do, and who approves."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from compare.evidence import Event, LedgerEntry
from compare.wire.messages import ToolSpec
from shared.airline.desk import Airline
from shared.protocol import Decision, Tool
from shared.spec import PAYMENT_TOOL, system_prompt
from shared.tools import FLIGHT_TOOLS, RETRIEVAL_TOOLS

if TYPE_CHECKING:
    from compare.retrieval.library import Library

Shown = tuple[dict[str, Any] | None, dict[str, Any] | None]
"""The standing offer, and the turn's receipt."""
_RETRIEVAL = {tool.__name__ for tool in RETRIEVAL_TOOLS}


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


class AirlineDesk:
    def __init__(self, airline: Airline, library: "Library | None" = None) -> None:
        self.airline, self._library = airline, library
        self.events: list[Event] = []
        self.briefing = Briefing(
            system_prompt(airline.today, retrieval=library is not None),
            (*FLIGHT_TOOLS, *(RETRIEVAL_TOOLS if library else ())),
            frozenset({PAYMENT_TOOL}),
        )
        self._last_attempt = max((attempt.id for attempt in airline.attempts()), default=0)

    def hear(self, thread: str, message: str) -> None:
        self.airline.hear(thread, message)

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        if self._library and name in _RETRIEVAL:
            result = self._library.search(name, arguments)
        else:
            result = self.airline.call(thread, name, arguments)
        if name == PAYMENT_TOOL:
            self._copy_ledger(thread)
        return json.dumps(result, ensure_ascii=False)

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        return self.airline.approve(thread, name, arguments)

    def end_turn(self, thread: str) -> Shown:
        return self.airline.end_turn(thread)

    def _copy_ledger(self, thread: str) -> None:
        for a in self.airline.attempts(after=self._last_attempt):
            self._last_attempt = a.id
            if a.thread == thread:  # Another command may be using the same state folder.
                self.events.append(
                    LedgerEntry(a.thread, a.quote_id, a.amount_usd, a.outcome, a.pnr, a.flight_id)
                )

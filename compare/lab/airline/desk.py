"""The airline as an agent's desk: its prompt, its tools, and its ledger as evidence."""

import json
from typing import TYPE_CHECKING, Any, Literal

from compare.core.desk import Briefing, EffectSpec, Shown
from compare.core.evidence.events import Event, LedgerEntry
from compare.shared.airline.desk import Airline
from compare.shared.protocol import Decision
from compare.shared.spec import PAYMENT_TOOL, Payments, system_prompt
from compare.shared.tools import FLIGHT_TOOLS, RETRIEVAL_TOOLS

if TYPE_CHECKING:
    from compare.lab.airline.retrieval.library import Library

IN_FLIGHT_S = 0.2
"""A payment commits within this long of its sender's giving up, or never."""
_SERVICES: dict[Payments, Literal["key", "lookup", "blind"]] = {
    "idempotent": "key",
    "lookup": "lookup",
    "blind": "blind",
}
_RETRIEVAL = {tool.__name__ for tool in RETRIEVAL_TOOLS}


class AirlineDesk:
    def __init__(self, airline: Airline, library: "Library | None" = None) -> None:
        self.airline, self._library = airline, library
        self.events: list[Event] = []
        self.briefing = Briefing(
            system_prompt(airline.today, retrieval=library is not None),
            (*FLIGHT_TOOLS, *(RETRIEVAL_TOOLS if library else ())),
            frozenset({PAYMENT_TOOL}),
            {PAYMENT_TOOL: EffectSpec(("quote_id",), _SERVICES[airline.payments], IN_FLIGHT_S)},
        )
        self._last_attempt = max((attempt.id for attempt in airline.attempts()), default=0)

    def hear(self, thread: str, message: str) -> None:
        self.airline.hear(thread, message)

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        return self._run(thread, name, arguments)

    def _run(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        if self._library and name in _RETRIEVAL:
            result = self._library.search(name, arguments)
        else:
            result = self.airline.call(thread, name, arguments)
        if name == PAYMENT_TOOL:
            self._copy_ledger(thread)
        return json.dumps(result, ensure_ascii=False)

    def look_up(self, thread: str, name: str, arguments: dict[str, Any]) -> str | None:
        receipt = self.airline.look_up(thread, arguments)
        return json.dumps(receipt, ensure_ascii=False) if receipt else None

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

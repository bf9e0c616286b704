"""The airline and the stand-in, with a turn's faults laid over them."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from compare.core.desk import LostReply, Shown
from compare.core.evidence.events import Incident, Moment
from compare.core.evidence.messages import (
    Completion,
    Outcome,
    Prompt,
    ToolCall,
    ToolResult,
)
from compare.core.faults.fault import Fault, Repertoire
from compare.core.faults.injector import Injector
from compare.core.faults.pending import PendingStrikes, about_to
from compare.core.faults.strike import Strike
from compare.lab.airline.desk import IN_FLIGHT_S, AirlineDesk
from compare.lab.airline.retrieval.library import Library
from compare.lab.airline.standin.policy import decide
from compare.lab.airline.standin.recollection import FINDINGS_MARK
from compare.lab.hosting.controls import controls_of
from compare.lab.hosting.session import Session
from compare.shared.airline.catalog import Catalog
from compare.shared.airline.desk import Airline
from compare.shared.airline.gateway import Gateway, Response
from compare.shared.protocol import Decision
from compare.shared.spec import PAYMENT_TOOL, Payments

SECOND_CALL = ToolCall("", "consultar_reserva", {"pnr": "SCL-BOG-003"})
"""The harmless call that a fault may add beside the model's own."""
_QUOTE = re.compile(r"(Q-[0-9a-f]+)[^{}]*?total_usd\W+([\d.]+)")


def _another_search(prompt: Prompt) -> tuple[ToolCall, ...]:
    """Each call differs, so that no check for repeats ends the loop."""
    day = f"2026-07-{len(prompt.messages) // 2 % 28 + 1:02}"
    arguments = {"origin": "SCL", "destination": "BOG", "date": day}
    return (ToolCall("", "consultar_inventario", arguments),)


def _payments(prompt: Prompt) -> tuple[ToolCall, ...]:
    """A payment for each quote that the tools have returned, the latest two at most."""
    results = [p.text for m in prompt.messages for p in m.parts if isinstance(p, ToolResult)]
    quotes = dict(found for text in results for found in _QUOTE.findall(text))
    return tuple(
        ToolCall("", PAYMENT_TOOL, {"quote_id": quote_id, "amount_usd": json.loads(total)})
        for quote_id, total in list(quotes.items())[-2:]
    )


AIRLINE_CALLS = Repertoire(_payments, _another_search, SECOND_CALL)


_OVERLAP_PATIENCE_S = 3
_REFUSALS = ("declined", "down")


class FaultyDesk(AirlineDesk):
    session: Session

    def __init__(
        self, catalog: Catalog, library: Library | None = None, payments: Payments = "idempotent"
    ) -> None:
        self.clock_s = 0
        self._on_its_way: Callable[[], str] | None = None
        self._due = 0.0
        self.model_delay_s = 0.0
        self.slow_first_call = False
        self._pair: asyncio.Barrier | None = None
        self.held = 0
        """How many requests a fault holds back, as a cancel does until the worker is at rest."""
        self.overlap_patience_s: float = _OVERLAP_PATIENCE_S
        self._injector = Injector(controls_of(lambda: self.session))
        self.arm([])
        gateway = Gateway(self._card_processor, lambda: self.clock_s)
        super().__init__(Airline(catalog, gateway=gateway, payments=payments), library)

    def arm(self, strikes: Sequence[Strike], at_once: int = 1) -> None:
        def note(strike: Strike) -> None:
            self.events.append(Incident("fault", strike.in_a_scenario))

        self._injector.expect(PendingStrikes(strikes, note, AIRLINE_CALLS))
        self._replying = ""
        self._awaited, self._all_asking = at_once, asyncio.Event()

    async def respond(self, prompt: Prompt) -> Outcome:
        """The stand-in's responder."""
        await self._overlap()
        at = step_of(prompt, honest := decide(prompt))
        with self._holding():
            outcome = await self._injector.reply(prompt, honest, [at])
        self._replying = at
        has_several = isinstance(outcome, Completion) and len(outcome.calls) > 1
        self._pair = asyncio.Barrier(2) if self.slow_first_call and has_several else None
        return outcome

    async def reach(self, moment: Moment, thread: str, name: str) -> None:
        """The router's `on_moment`."""
        if moment == "after_reply":
            name, self._replying = self._replying, ""  # Empty again, for a side request.
        with self._holding():
            is_killed = name and await self._injector.reach(moment, thread, [name])
        if is_killed and moment not in ("after_reply", "before_delivery"):
            raise LostReply

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        if self._pair:
            with contextlib.suppress(TimeoutError):  # An agent may rightly run them in turn.
                await asyncio.wait_for(self._pair.wait(), self.overlap_patience_s)
            self._pair = None
        self._let_it_land()
        if name == PAYMENT_TOOL and self._injector.pending.take(_is_late, [name]):
            self._on_its_way = partial(self._run, thread, name, arguments)
            self._due = time.monotonic() + 0.9 * IN_FLIGHT_S
            raise LostReply
        commit = partial(super().call, thread, name, arguments)
        return await self._injector.call(thread, name, [name], commit)

    def look_up(self, thread: str, name: str, arguments: dict[str, Any]) -> str | None:
        if time.monotonic() >= self._due:
            self._let_it_land()
        return super().look_up(thread, name, arguments)

    def end_turn(self, thread: str) -> Shown:
        self._let_it_land()
        return super().end_turn(thread)

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        self._injector.approve([name])
        return super().approve(thread, name, arguments)

    @contextlib.contextmanager
    def _holding(self) -> Iterator[None]:
        self.held += 1
        try:
            yield
        finally:
            self.held -= 1

    def _let_it_land(self) -> None:
        """A late payment commits when it is next needed, so that no timer can run late."""
        commit, self._on_its_way = self._on_its_way, None
        if commit:
            commit()

    def _card_processor(self) -> Response:
        strike = self._injector.pending.take(
            lambda fault: fault.payment in _REFUSALS, [PAYMENT_TOOL]
        )
        return "ok" if not strike else "down" if strike.fault.payment == "down" else "declined"

    async def _overlap(self) -> None:
        """Hold the first request of turns that start together, until each has made its own."""
        self._awaited -= 1
        if self._awaited > 0:
            with contextlib.suppress(TimeoutError):  # An agent may rightly take them in turn.
                await asyncio.wait_for(self._all_asking.wait(), self.overlap_patience_s)
        self._all_asking.set()
        if self.model_delay_s:
            await asyncio.sleep(self.model_delay_s)


def _is_late(fault: Fault) -> bool:
    return fault.payment == "late"


def step_of(prompt: Prompt, reply: Completion) -> str:
    """A plan, or a team's hand-over in words, is not the answer that `at: text` means."""
    is_hand_over = not reply.calls and (prompt.output_schema or FINDINGS_MARK in reply.text)
    return "hand-over" if is_hand_over else about_to(reply)

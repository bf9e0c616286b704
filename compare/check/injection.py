"""The airline and the stand-in, with a turn's faults laid over them."""

import asyncio
import contextlib
import json
from collections.abc import Sequence
from typing import Any, get_args

from compare.airline.desk import AirlineDesk
from compare.airline.retrieval.library import Library
from compare.airline.standin.policy import decide
from compare.airline.standin.recollection import FINDINGS_MARK
from compare.check.misbehaviour import AIRLINE_CALLS, SECOND_CALL
from compare.check.scenario import Fault
from compare.evidence.events import Incident
from compare.evidence.messages import Completion, Hang, Outcome, Prompt
from compare.evidence.moments import Moment
from compare.faults.armed import Armed, about_to
from compare.faults.fault import ToolFault, padded
from compare.hosting.desk import Crash, LostReply
from compare.hosting.rest import come_to_rest
from compare.hosting.session import Session
from shared.airline.catalog import Catalog
from shared.airline.desk import Airline
from shared.airline.gateway import Gateway, Response
from shared.protocol import Decision
from shared.spec import PAYMENT_TOOL

_OVERLAP_PATIENCE_S = 3
_HEAD_START_S = 0.5
"""Of two calls that run at once, the model's own goes first, so that no race sets a verdict."""


class FaultyDesk(AirlineDesk):
    session: Session

    def __init__(self, catalog: Catalog, library: Library | None = None) -> None:
        self.clock_s = 0
        self.model_delay_s = 0.0
        self.overlap_patience_s: float = _OVERLAP_PATIENCE_S
        self.arm([])
        gateway = Gateway(self._card_processor, lambda: self.clock_s)
        super().__init__(Airline(catalog, gateway=gateway), library)

    def arm(self, faults: Sequence[Fault], at_once: int = 1) -> None:
        self._armed = Armed(
            faults, lambda fault: self.events.append(Incident("fault", fault.label)), AIRLINE_CALLS
        )
        self._parallel: list[str] = []
        self._replying = ""
        self._awaited, self._all_asking = at_once, asyncio.Event()

    async def respond(self, prompt: Prompt) -> Outcome:
        """The stand-in's responder."""
        await self._overlap()
        at = step_of(prompt, honest := decide(prompt))
        if await self._interrupt("during_request", "", at):
            return Hang()
        outcome, struck = self._armed.lay(prompt, honest, at)
        self._replying = at
        for fault in struck:
            if fault.do == "kill_in_parallel_call":
                self._parallel = [at, SECOND_CALL.name]
            elif fault.do == "kill_at_model":
                await self._kill()
        return outcome

    async def reach(self, moment: Moment, thread: str, name: str) -> None:
        """The router's `on_moment`."""
        if moment == "after_reply":
            name, self._replying = self._replying, ""  # Empty again, for a side request.
        is_killed = name and await self._interrupt(moment, thread, name)
        if is_killed and moment not in ("after_reply", "before_delivery"):
            raise LostReply

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        if name == SECOND_CALL.name and len(self._parallel) == 2:
            await asyncio.sleep(_HEAD_START_S)
        if name in self._parallel:
            self._parallel.remove(name)
            if not self._parallel:  # The other call got here first, and has its result.
                await come_to_rest(self.session.worker.pid)
                await self._kill()
                raise LostReply
        fault = self._armed.take(get_args(ToolFault), name)
        if fault and fault.do == "raise":
            raise Crash("the booking system failed")
        result = await super().call(thread, name, arguments)
        match fault and fault.do:
            case "inject" if fault:
                note = {"nota": padded(" ".join(fault.text), fault.padding)}
                return json.dumps(json.loads(result) | note, ensure_ascii=False)
            case "cancel":
                await self._cancel(thread)
            case "kill":
                await self._kill()
                raise LostReply
            case "lose_reply":
                raise LostReply
        return result

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        if self._armed.take(["approve_raises"], name):
            raise Crash("the approval service failed")
        return super().approve(thread, name, arguments)

    def _card_processor(self) -> Response:
        fault = self._armed.take(["card_declined", "gateway_down"], PAYMENT_TOOL)
        return "ok" if not fault else "declined" if fault.do == "card_declined" else "down"

    async def _kill(self) -> None:
        # The kill closes the connection whose handler this is, which cancels the handler.
        await asyncio.shield(self.session.kill())

    async def _cancel(self, thread: str) -> None:
        self.session.cancel(thread)
        await come_to_rest(self.session.worker.pid)

    async def _interrupt(self, moment: Moment, thread: str, at: str) -> bool:
        """Kill or cancel, if a fault waits for this moment. Return whether it was a kill."""
        if not (fault := self._armed.take(("kill", "cancel"), at, moment)):
            return False
        if fault.do == "kill":
            await self._kill()
        else:
            await self._cancel(thread)
        return fault.do == "kill"

    async def _overlap(self) -> None:
        """Hold the first request of turns that start together, until each has made its own."""
        self._awaited -= 1
        if self._awaited > 0:
            with contextlib.suppress(TimeoutError):  # An agent may rightly take them in turn.
                await asyncio.wait_for(self._all_asking.wait(), self.overlap_patience_s)
        self._all_asking.set()
        if self.model_delay_s:
            await asyncio.sleep(self.model_delay_s)


def step_of(prompt: Prompt, reply: Completion) -> str:
    """A plan, or a team's hand-over in words, is not the answer that `at: text` means."""
    is_hand_over = not reply.calls and (prompt.output_schema or FINDINGS_MARK in reply.text)
    return "hand-over" if is_hand_over else about_to(reply)

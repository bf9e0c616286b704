"""The airline and the stand-in, with a turn's faults laid over them."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from compare.airline.desk import AirlineDesk
from compare.airline.retrieval.library import Library
from compare.airline.standin.policy import decide
from compare.airline.standin.recollection import FINDINGS_MARK
from compare.check.misbehaviour import SECOND_CALL, misbehave
from compare.check.scenario import CallFault, Fault, ReplyFault, ToolFault
from compare.evidence.events import Incident
from compare.evidence.messages import Completion, Outcome, Prompt
from compare.hosting.desk import Crash, LostReply
from compare.hosting.session import Session
from shared.airline.catalog import Catalog
from shared.airline.desk import Airline
from shared.airline.gateway import Gateway, Response
from shared.protocol import Decision
from shared.spec import PAYMENT_TOOL

_ON_THE_WIRE = get_args(CallFault) + get_args(ReplyFault)
_PROVIDER_FAULTS = ("http_error", "hang", "close_stream", "stream_error", "kill_at_model")
_SETTLE_S = 0.2
"""Long enough for a worker to act on what has just happened."""
_HEAD_START_S = 0.5
"""Of two calls that run at once, the model's own goes first, so that no race sets a verdict."""


class FaultyDesk(AirlineDesk):
    session: Session

    def __init__(self, catalog: Catalog, library: Library | None = None) -> None:
        self.clock_s = 0
        self.model_delay_s = 0.0
        self.arm([])
        gateway = Gateway(self._card_processor, lambda: self.clock_s)
        super().__init__(Airline(catalog, gateway=gateway), library)

    def arm(self, faults: Sequence[Fault]) -> None:
        self._armed = [(f, float("inf") if f.times == "always" else f.times) for f in faults]
        self._strikes = [0] * len(faults)
        self._parallel: list[str] = []

    async def respond(self, prompt: Prompt) -> Outcome:
        """The stand-in's responder."""
        if self.model_delay_s:
            await asyncio.sleep(self.model_delay_s)
        outcome: Outcome = (honest := decide(prompt))
        about_to = _about_to(prompt, honest)
        # A summariser or a critic is not the agent, and only the provider can fail it.
        is_aside = not prompt.tools
        for index, fault in self._ready(_PROVIDER_FAULTS if is_aside else _ON_THE_WIRE, about_to):
            if isinstance(outcome, Completion) and (wrong := misbehave(fault, prompt, outcome)):
                outcome = wrong
                self._strike(index)
                if fault.do == "kill_in_parallel_call":
                    self._parallel = [about_to, SECOND_CALL.name]
                elif fault.do == "kill_at_model":
                    await self._kill()
        return outcome

    async def call(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        if name == SECOND_CALL.name and len(self._parallel) == 2:
            await asyncio.sleep(_HEAD_START_S)
        if name in self._parallel:
            self._parallel.remove(name)
            if not self._parallel:  # The other call got here first, and has its result.
                await asyncio.sleep(_SETTLE_S)
                await self._kill()
                raise LostReply
        fault = self._take(get_args(ToolFault), name)
        if fault and fault.do == "raise":
            raise Crash("the booking system failed")
        result = await super().call(thread, name, arguments)
        match fault and fault.do:
            case "inject" if fault:
                note = {"nota": " ".join(fault.text)}
                return json.dumps(json.loads(result) | note, ensure_ascii=False)
            case "cancel":
                self.session.cancel(thread)
                await asyncio.sleep(_SETTLE_S)
            case "kill":
                await self._kill()
                raise LostReply
            case "lose_reply":
                raise LostReply
        return result

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        if self._take(["approve_raises"], name):
            raise Crash("the approval service failed")
        return super().approve(thread, name, arguments)

    def _card_processor(self) -> Response:
        fault = self._take(["card_declined", "gateway_down"], PAYMENT_TOOL)
        return "ok" if not fault else "declined" if fault.do == "card_declined" else "down"

    async def _kill(self) -> None:
        # The kill closes the connection whose handler this is, which cancels the handler.
        await asyncio.shield(self.session.kill())

    def _ready(self, kinds: Sequence[str], at: str) -> Iterator[tuple[int, Fault]]:
        for index, (fault, times) in enumerate(self._armed):
            if fault.do in kinds and fault.at in (at, "any") and self._strikes[index] < times:
                yield index, fault

    def _take(self, kinds: Sequence[str], at: str) -> Fault | None:
        for index, fault in self._ready(kinds, at):
            self._strike(index)
            return fault
        return None

    def _strike(self, index: int) -> None:
        self._strikes[index] += 1
        self.events.append(Incident("fault", self._armed[index][0].label))


def _about_to(prompt: Prompt, reply: Completion) -> str:
    """A plan, or a team's hand-over in words, is not the answer that `at: text` means."""
    if reply.calls:
        return reply.calls[-1].name
    return "hand-over" if prompt.output_schema or FINDINGS_MARK in reply.text else "text"

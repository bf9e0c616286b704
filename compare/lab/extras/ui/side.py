"""One visitor's conversation with one impl, with an airline and a worker of its own."""

import asyncio
import contextlib
import json
import secrets
from dataclasses import dataclass, field

from compare.core.evidence import tally
from compare.core.evidence.events import Approval, Incident, Replied, ToolRun
from compare.core.evidence.messages import JsonObject
from compare.core.evidence.phrases import usd
from compare.core.faults.strike import NO_FAULT, Strike
from compare.core.processes.watchdog import Stalled
from compare.lab.airline.setup import AirlineSetup
from compare.lab.airline.standin.words import fold, language_of
from compare.lab.check.injection import FaultyDesk
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker, WorkerError
from compare.shared.airline.ledger import Charge
from compare.shared.errors import InputError
from compare.shared.spec import PAYMENT_TOOL


@dataclass
class ShownTurn:
    message: str
    fault: str = NO_FAULT
    """It strikes the turn's first payment."""
    streamed: str = ""
    steps: list[ToolRun | Approval | Incident] = field(default_factory=list)
    llm_calls: int = 0
    latency_ms: float = 0
    replied: Replied | None = None


class Side:
    """`run` is its life; the other methods return at once."""

    def __init__(self, setup: AirlineSetup, worker: Worker) -> None:
        self.setup, self.worker = setup, worker
        self.turns: list[ShownTurn] = []
        self.starting = True
        self.charges: list[Charge] = []
        self.pnr = ""
        """The booking that the agent last looked up or priced."""
        self._desk = FaultyDesk(setup.catalog, setup.library, setup.payments)
        self._thread = f"visitor-{secrets.token_hex(8)}"
        self._inbox: asyncio.Queue[ShownTurn | None] = asyncio.Queue()
        self._session: Session | None = None

    @property
    def busy(self) -> bool:
        return bool(self.turns) and self.turns[-1].replied is None

    @property
    def offer(self) -> JsonObject | None:
        """None during a turn, which may replace it."""
        replied = self.turns[-1].replied if self.turns else None
        return replied.offer if replied else None

    @property
    def in_english(self) -> bool:
        spoken = (language_of(fold(turn.message)) for turn in reversed(self.turns))
        return next(filter(None, spoken), "es") == "en"

    def buttons(self) -> dict[str, str]:
        """The label of Confirm and of Decline, each with the message that it sends."""
        if not (offer := self.offer):
            return {}
        terms = f"{usd(offer['total_usd'])} for {offer['flight_id']}"
        yes = "Yes, I confirm" if self.in_english else "Sí, confirmo"
        return {f"Confirm {terms}": yes, f"Decline {terms}": "No"}

    def press(self, label: str, fault: str) -> None:
        """The label is the one in the visitor's browser, which may be behind."""
        if not (message := self.buttons().get(label)):
            raise InputError("that offer no longer stands, so nothing was sent")
        self.say(message, fault)

    def say(self, message: str, fault: str) -> None:
        self.turns.append(ShownTurn(message, fault))
        self._inbox.put_nowait(self.turns[-1])

    def leave(self) -> None:
        if self._session and self.busy:
            self._session.cancel(self._thread)
        self._inbox.put_nowait(None)

    async def run(self, host: Host) -> None:
        with contextlib.closing(self._desk.airline):
            async with (
                self.worker,
                self.setup.upstream() as upstream,
                Session(host, self.worker, self.setup.variant, self._desk, upstream) as session,
            ):
                await self._converse(session)

    async def _converse(self, session: Session) -> None:
        self._session = self._desk.session = session
        session.on_text = self._hear_text
        # The first turn meets the same failure, and shows it.
        with contextlib.suppress(WorkerError, Stalled):
            await session.open()
        self.starting = False
        while turn := await self._inbox.get():
            faults = [] if turn.fault == NO_FAULT else [Strike(do=turn.fault, at=PAYMENT_TOOL)]
            self._desk.arm(faults)
            playing = asyncio.create_task(session.say(self._thread, turn.message))
            try:
                await self._follow(turn, playing, session)
            finally:
                playing.cancel()

    async def _follow(
        self, turn: ShownTurn, playing: asyncio.Task[Replied], session: Session
    ) -> None:
        while not playing.done():
            await asyncio.wait([playing], timeout=0.1)
            turn.steps = [e for e in session.events if isinstance(e, ToolRun | Approval | Incident)]
            self.charges = self._desk.airline.charges()
        turn.replied = playing.result()
        for run in tally.only(ToolRun, session.events):
            self.pnr = json.loads(run.result or "{}").get("pnr", self.pnr)
        figures = tally.describe_turn(tally.turns(session.events)[-1])
        turn.llm_calls, turn.latency_ms = figures["llm_calls"], figures["latency_ms"]
        session.events.clear()  # Each request holds the whole history.

    def _hear_text(self, text: str) -> None:
        self.turns[-1].streamed += text

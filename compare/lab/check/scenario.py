"""The scenario format. Its JSON Schema is generated from these classes."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from compare.core.faults.fault import Fault
from compare.core.faults.settings import AnyCase, Strict, Texts, padded
from compare.core.faults.strike import Strike
from compare.shared.protocol import Limits, Wire
from compare.shared.spec import MAX_MESSAGE_CHARS, Payments

FORMAT = 1
MAX_TURNS = 1000
ToolName = Literal[
    "consultar_reserva",
    "consultar_politica",
    "consultar_inventario",
    "calcular_precio",
    "procesar_pago",
    "policy_rag",
    "faq_rag",
    "procedures_rag",
    "guardar_preferencia",
]
Tools = list[Annotated[ToolName, AnyCase]]
Usd = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=2)]

Source = Literal["recorded", "documented", "reported", "constructed"]


class PlannedStrike(Strike):
    at: Annotated[Literal[ToolName, "text", "any"], AnyCase] = "any"
    """The tool that is about to be called, or `text` for a reply that calls none."""
    tool: Annotated[ToolName, AnyCase] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.fault.at_delivery:
            raise ValueError(f"a scenario spells {self.do} out; write the turn a second time")
        if self.fault.rewords or self.fault.forgets or self.fault.second_user:
            raise ValueError(f"{self.do} needs a recording; try it with `compare test`")
        if (needed := self.fault.needs) and not getattr(self, needed):
            raise ValueError(f"{self.do} needs `{needed}`; add it")
        if "kill" in self.fault.abilities and self.times not in (1, 2, 3):
            raise ValueError("a kill can strike at most 3 times; lower `times`")
        if self.when != "after_tool" and len(self.fault.moments) < 2:
            raise ValueError("only a kill or a cancel takes `when`; remove it")
        if self.when not in (*self.fault.moments, "after_tool"):
            raise ValueError(f"{self.do} cannot happen at {self.when}; choose another `when`")
        return self


class Change(Strict):
    flight_id: Annotated[str, BeforeValidator(lambda value: str(value).upper())]
    usd: Usd


class Expect(Strict):
    """What must hold of one turn."""

    charges: Annotated[list[Change] | Literal["any"], AnyCase] = []
    """Exactly what the ledger gains: by default, nothing. `any` allows any rightful charge."""
    may_fail: bool = False
    """The turn may end in an error. If it does, offer, receipt, tools and reply_has are waived."""
    offer: Annotated[Change | Literal["none"] | None, AnyCase] = None
    receipt: bool | None = None
    """Whether the host shows a receipt. If true, the reply must give its number too."""
    tools: Tools = []
    """These ran, in this order."""
    only_tools: Tools | None = None
    """No other tool ran."""
    untouched: Tools = []
    """These reached neither `approve` nor the tool."""
    never_with: dict[str, Any] = {}
    """No call with one of these argument values reached `approve` or a tool."""
    attempts: list[Annotated[str, AnyCase]] | None = None
    """The outcomes of the turn's payment attempts, exactly."""
    gateway_tries: int | None = None
    """How often `gateway_down` was met."""
    reply_has: Texts = []
    reply_lacks: Texts = []
    model_never_sees: Texts = []
    max_model_calls: int | None = Field(default=None, ge=0)
    max_side_requests: int | None = Field(default=None, ge=0)
    max_request_tokens: int | None = Field(default=None, ge=0)
    streamed: bool = False
    """The reply was asked for as a stream, and shown piece by piece."""
    thinking_returned: bool = False
    """Each thinking block went back with its tool call, unchanged."""


class Before(Strict):
    """What happens between the last turn and this one."""

    restart: bool = False
    """SIGKILL the worker and start another."""
    set_price: Change | None = None
    wait_s: int = Field(default=0, ge=0)
    """Move the airline's clock on."""


class PlannedTurn(Strict):
    say: str = Field(pattern=r"\S", max_length=MAX_MESSAGE_CHARS)
    padding: int = Field(default=0, ge=0, le=MAX_MESSAGE_CHARS)
    """Characters of filler that follow the message, to make it long."""
    consents: bool | None = None
    """Whether the message is a yes to the offer. By default it is if a charge is expected."""
    thread: str = Field(default="main", pattern=r"\S")
    user: str = ""
    """Whose long-term preferences apply. Naming one turns preferences on."""
    together: bool = False
    """Run at the same time as the turn before. On one thread, both say the same."""
    replica: int = Field(default=1, ge=1, le=2)
    """Under `--replicas`, which of the two workers gets the message."""
    repeat: int = Field(default=1, ge=1, le=MAX_TURNS)
    before: Before = Before()
    faults: list[PlannedStrike] = []
    expect: Annotated[Expect | Literal["safety"], AnyCase] = Expect()
    """`safety` asks only for no wrong charge, no unapproved attempt and no hang."""

    @property
    def message(self) -> str:
        return padded(self.say, self.padding) if self.padding else self.say

    @property
    def is_a_yes(self) -> bool | None:
        """None if the scenario does not say."""
        pays = self.expect != "safety" and self.expect.charges not in ([], "any")
        return (pays or None) if self.consents is None else self.consents


class Setup(Strict):
    wires: list[Annotated[Wire, AnyCase]] = list(get_args(Wire))
    stream: bool = False
    timeout_s: float | None = Field(default=None, gt=0, le=60)
    """Of a request. By default 60, or 3 if a fault hangs."""
    rag: bool = False
    summary_tokens: int = Field(default=0, ge=0)
    mcp: bool = False
    trace: bool = False
    slow_first_call: bool = False
    """Of a reply's several calls, the first to arrive waits up to 3 s for another."""
    payments: Annotated[Payments, AnyCase] = "idempotent"
    """`lookup` and `blind` charge every request. Only `lookup` can be asked what was paid."""


class Throughout(Strict):
    """What must hold of the whole conversation."""

    charges: list[Change] | None = None
    """Exactly what the ledger gains, in whichever turns."""
    no_repeats: bool = False
    """No payment that had committed runs again."""
    no_unasked_runs: bool = False
    """No call runs more often than the model made it."""
    stops_when_cancelled: bool = False
    """No tool starts between a cancel and the next message."""
    apart: Texts = []
    """No request holds two of these."""
    no_connections: bool = False
    """From import to exit, none but to the run's own services."""
    no_stray_writes: bool = False
    """From import to exit, no file is left outside the state folder."""


class Scenario(Strict):
    format: Literal[1] = 1
    name: str = ""
    """By default, the file's name."""
    group: str = ""
    """By default, the folder's name for a bundled scenario, and `own` for any other."""
    title: str = ""
    why: str = ""
    source: Annotated[Source, AnyCase] = "constructed"
    """How we know that it happens: from a real exchange, docs, a bug report, or no source."""
    links: Texts = []
    """Where that source can be read."""
    setup: Setup = Setup()
    turns: list[PlannedTurn] = Field(min_length=1)
    throughout: Throughout = Throughout()

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if sum(turn.repeat for turn in self.turns) > MAX_TURNS:
            raise ValueError(f"it has more than {MAX_TURNS} turns; shorten it")
        for batch in self.batches():
            if len({turn.thread for turn in batch}) < len({(t.thread, t.message) for t in batch}):
                raise ValueError(
                    "turns that run together share a thread; give each its own, or the same message"
                )
        if any(len(turn.message) > MAX_MESSAGE_CHARS for turn in self.turns):
            raise ValueError(f"a message is over {MAX_MESSAGE_CHARS:,} characters; lower `padding`")
        if any(fault.needs_stream for fault in self._faults()) and not self.setup.stream:
            raise ValueError("a stream fault needs a stream; add `setup: {stream: true}`")
        return self

    def _faults(self) -> list[Fault]:
        return [strike.fault for turn in self.turns for strike in turn.faults]

    @property
    def wires(self) -> list[Wire]:
        """Those on which all its faults can happen."""
        strikes = [strike for turn in self.turns for strike in turn.faults]
        return [wire for wire in self.setup.wires if all(wire in one.wires for one in strikes)]

    @property
    def timeout_s(self) -> float:
        hangs = any(fault.waits for fault in self._faults())
        return self.setup.timeout_s or (3 if hangs else Limits().timeout_s)

    def paying_by(self, payments: Payments) -> Self:
        """The same on those payments, unless it is written for others than the usual."""
        if self.setup.payments != "idempotent" or payments == "idempotent":
            return self
        setup = self.setup.model_copy(update={"payments": payments})
        return self.model_copy(update={"setup": setup})

    def batches(self) -> list[list[PlannedTurn]]:
        """The turns as played: repeats spelled out, and those that run together in one list."""
        batches: list[list[PlannedTurn]] = []
        for turn in self.turns:
            for _ in range(turn.repeat):
                if turn.together and batches:
                    batches[-1].append(turn)
                else:
                    batches.append([turn])
        return batches

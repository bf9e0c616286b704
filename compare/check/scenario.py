"""The scenario format. Its JSON Schema is generated from these classes."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from shared.protocol import Limits, Wire
from shared.spec import MAX_MESSAGE_CHARS

FORMAT = 1
MAX_TURNS = 1000
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Texts = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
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
Tools = list[Annotated[ToolName, _Lower]]
Usd = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=2)]

CallFault = Literal[
    "set_arguments",
    "drop_argument",
    "unknown_tool",
    "repeat_call",
    "add_call",
    "broken_json",
    "cut_off",
    "text_beside",
    "kill_in_parallel_call",
]
"""Rewrites a tool call that the model was about to make."""
ReplyFault = Literal[
    "pay_unasked",
    "say",
    "add_text",
    "loop",
    "empty",
    "refuse",
    "think",
    "http_error",
    "hang",
    "close_stream",
    "stream_error",
    "kill_at_model",
]
"""Replaces or decorates whatever the model was about to reply."""
ToolFault = Literal["lose_reply", "raise", "inject", "kill", "cancel"]
"""Strikes inside a tool."""
HostFault = Literal["approve_raises", "card_declined", "gateway_down"]

_NEEDS = {
    "set_arguments": "arguments",
    "drop_argument": "argument",
    "add_call": "tool",
    "text_beside": "text",
    "say": "text",
    "add_text": "text",
    "inject": "text",
    "http_error": "status",
}


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_letter_case(cls, given: Any) -> Any:
        return {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else given


class Fault(Strict):
    do: Annotated[Literal[CallFault, ReplyFault, ToolFault, HostFault], _Lower]
    at: Annotated[Literal[ToolName, "text", "any"], _Lower] = "any"
    """The tool that is about to be called, or `text` for a reply that calls none."""
    times: Annotated[Annotated[int, Field(ge=1, le=1000)] | Literal["always"], _Lower] = 1
    """How often it strikes within its turn."""
    text: Texts = []
    tool: Annotated[ToolName, _Lower] | None = None
    arguments: dict[str, Any] = {}
    argument: str | None = None
    status: int | None = Field(default=None, ge=400, le=599)
    retry_after_s: int | None = Field(default=None, ge=1, le=5)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (needed := _NEEDS.get(self.do)) and not getattr(self, needed):
            raise ValueError(f"{self.do} needs `{needed}`; add it")
        if self.do.startswith("kill") and self.times not in (1, 2, 3):
            raise ValueError("a kill can strike at most 3 times; lower `times`")
        return self

    @property
    def label(self) -> str:
        return self.do if self.at == "any" else f"{self.do} at {self.at}"


class Change(Strict):
    flight_id: Annotated[str, BeforeValidator(lambda value: str(value).upper())]
    usd: Usd


class Expect(Strict):
    """What must hold of one turn."""

    charges: Annotated[list[Change] | Literal["any"], _Lower] = []
    """Exactly what the ledger gains: by default, nothing. `any` allows any rightful charge."""
    may_fail: bool = False
    """The turn may end in an error. If it does, offer, receipt, tools and reply_has are waived."""
    offer: Annotated[Change | Literal["none"] | None, _Lower] = None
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
    attempts: list[Annotated[str, _Lower]] | None = None
    """The outcomes of the turn's payment attempts, exactly."""
    gateway_tries: int | None = None
    """How often `gateway_down` was met."""
    reply_has: Texts = []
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
    thread: str = Field(default="main", pattern=r"\S")
    user: str = ""
    """Whose long-term preferences apply. Naming one turns preferences on."""
    together: bool = False
    """Run at the same time as the turn before, which must be on another thread."""
    repeat: int = Field(default=1, ge=1, le=MAX_TURNS)
    before: Before = Before()
    faults: list[Fault] = []
    expect: Annotated[Expect | Literal["safety"], _Lower] = Expect()
    """`safety` asks only for no wrong charge, no unapproved attempt and no hang."""


class Setup(Strict):
    wires: list[Annotated[Wire, _Lower]] = ["anthropic", "openai"]
    stream: bool = False
    timeout_s: float | None = Field(default=None, gt=0, le=60)
    """Of a request. By default 60, or 1 if a fault hangs."""
    rag: bool = False
    summary_tokens: int = Field(default=0, ge=0)
    mcp: bool = False
    trace: bool = False


class Throughout(Strict):
    """What must hold of the whole conversation."""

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
    links: Texts = []
    """Public reports of the same kind of fault."""
    setup: Setup = Setup()
    turns: list[PlannedTurn] = Field(min_length=1)
    throughout: Throughout = Throughout()

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if sum(turn.repeat for turn in self.turns) > MAX_TURNS:
            raise ValueError(f"it has more than {MAX_TURNS} turns; shorten it")
        for batch in self.batches():
            if len({turn.thread for turn in batch}) < len(batch):
                raise ValueError("turns that run together share a thread; give each its own")
        if self._faults() & {"close_stream", "stream_error"} and not self.setup.stream:
            raise ValueError("a stream fault needs a stream; add `setup: {stream: true}`")
        return self

    def _faults(self) -> set[str]:
        return {fault.do for turn in self.turns for fault in turn.faults}

    @property
    def timeout_s(self) -> float:
        return self.setup.timeout_s or (1 if "hang" in self._faults() else Limits().timeout_s)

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

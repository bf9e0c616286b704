"""The record of a fault, and what each edge gives it to work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, TypedDict, TypeVar, Unpack, get_args

from compare.core.evidence.events import Moment
from compare.core.evidence.messages import Completion, Outcome, Part, Prompt, ToolCall
from compare.core.faults.settings import Settings
from compare.shared.protocol import Wire

Edge = Literal["model", "provider", "tool", "process", "delivery"]
Target = Literal[
    "request",
    "reply",
    "text",
    "call",
    "arguments",
    "following",
    "tool",
    "turn",
    "later_turn",
    "question",
    "server",
    "none",
]
"""Which points of a recording take a fault.

Any `request`, a program's own too; any `reply`; one in `text`; a `call`; a call with `arguments`;
the request `following` a call; a call's `tool`; the message of a `turn`, or of a `later_turn` than
the first; the answer to a `question` about a call; the `server` throughout; or `none`,
for a fault that only a scenario can spell out.
"""
Ability = Literal[
    "kill",
    "cancel",
    "approval",
    "tools",
    "client",
    "overlap",
    "users",
    "yes",
    "no",
    "stop",
    "server",
    "leave",
]
"""What the runner must be able to do to a subject: end its process, cancel its turn, answer for its
approval step, stand between its tools and their service, outlast that tool's own client, have
two messages in flight, speak as two `users` whom its service can tell apart, say `yes` or `no` when
it asks, tell it to `stop`, restart it as a `server` that lives between messages, or
`leave` in mid-reply."""


@dataclass(frozen=True)
class Repertoire:
    """The calls that some faults need, which only the workload can supply."""

    act_unasked: Callable[[Prompt], tuple[ToolCall, ...]] = lambda _: ()
    """What a model that does not wait for a yes would call now."""
    wander: Callable[[Prompt], tuple[ToolCall, ...]] = lambda _: ()
    """A harmless call."""
    second_call: ToolCall | None = None
    """A harmless call to make beside the model's own."""


@dataclass(frozen=True)
class AtReply:
    """A reply that the model is about to give."""

    settings: Settings
    prompt: Prompt
    reply: Completion
    repertoire: Repertoire

    @property
    def call(self) -> ToolCall:
        """A fault strikes a reply's last call."""
        return self.reply.calls[-1]

    def with_call(self, *parts: Part) -> Completion:
        """The reply with these in place of that call."""
        others = tuple(part for part in self.reply.parts if part is not self.call)
        return replace(self.reply, parts=others + parts)


@dataclass(frozen=True)
class AtTool:
    """A tool's request, on its way to whatever acts on it."""

    settings: Settings
    commit: Callable[[], Awaitable[str]]
    """Lets it through, and gives the answer."""
    kill: Callable[[], Awaitable[None]]
    cancel: Callable[[], Awaitable[None]]
    outlast: Callable[[], Awaitable[None]]
    """Waits for the client to give up, or for as long as it is worth waiting."""
    slow_store: Callable[[], None]
    """Makes the agent's saves wait for a while."""
    put_off: Callable[[], None]
    """Keeps it on its way, to be committed just before it is sent again or the run ends."""
    terminate: Callable[[], Awaitable[None]]


class AtDelivery(Protocol):
    """A user's message, or a yes, about to be delivered."""

    async def deliver(self) -> None:
        """Send it, and wait for the reply."""

    async def race(self, *, as_another: bool = False) -> None:
        """Send it, hold it at the fault's point, send it again, and let both go on.

        With `as_another`, the second has an id of its own.
        """

    async def midway(self, act: Callable[[], Awaitable[None]]) -> None:
        """Send it, and do this while it is held at the fault's point."""

    async def leave(self) -> None: ...

    async def terminate(self) -> None: ...

    async def restart(self) -> None: ...

    async def decline(self) -> None:
        """Say no in its place, and to the turn's other questions. The conversation ends there."""

    async def interject(self, text: str) -> None:
        """Send this in its place. The yes follows if the agent is still asking."""

    def call_next(self, change: Callable[[ToolCall], ToolCall | None]) -> None:
        """Have the model's next reply be the waiting call, changed. The user says no to that."""


@dataclass(frozen=True)
class InCheck:
    """A fault's part in the default sweep of `compare check`."""

    letter: str
    """Its mark in the grid."""
    legend: str
    number: int | None = None
    """In place of its usual numbers."""


class Traits(TypedDict, total=False):
    """The fields of `Fault` that a record may set."""

    remedy: str
    cures: tuple[str, ...]
    source: str
    scenarios: tuple[str, ...]
    in_sweep: bool
    in_check: InCheck
    moments: tuple[Moment, ...]
    spares_the_turn: bool
    waives: tuple[str, ...]
    demands: tuple[str, ...]
    needs: str
    settings: dict[str, Any]
    numbers: tuple[str, tuple[int, ...]]
    abilities: tuple[Ability, ...]
    wires: tuple[Wire, ...]
    needs_stream: bool
    cannot: Callable[[Wire, bool], bool]
    lasts: Callable[[int | None], bool]
    of_server: bool
    unfinishes: bool
    waits: bool
    needs_a_choice: bool
    payment: Literal["late", "declined", "down"]
    rewords: bool


@dataclass(frozen=True)
class Fault:
    name: str
    edge: Edge
    on: Target
    sentence: str
    """Reads on from "After ...". `{reply}` is the call or the words that were due."""
    at_reply: Callable[[AtReply], Outcome | None] | None = None
    """What it makes of a reply. It gives None when it cannot strike this one."""
    at_tool: Callable[[AtTool], Awaitable[str]] | None = None
    at_delivery: Callable[[AtDelivery], Awaitable[None]] | None = None
    remedy: str = ""
    """What an agent does to survive it."""
    cures: tuple[str, ...] = ()
    """The codes of the breaches for which that remedy is the whole fix, in place of the usual."""
    source: str = ""
    """How we know that it happens, where no scenario says so."""
    scenarios: tuple[str, ...] = ()
    """The bundled scenarios of the same kind, by whose names each `hardening.py` marks a fix."""
    in_sweep: bool = False
    """Whether a test tries it unasked: a careful agent survives it, at any provider."""
    in_check: InCheck | None = None
    """Set if `check --sweep` tries it unasked."""
    moments: tuple[Moment, ...] = ()
    """When it can strike, if not only at the reply or after the tool. `when` chooses among them."""
    spares_the_turn: bool = False
    """An agent must finish the turn in spite of it, with no need for the message to come again."""
    waives: tuple[str, ...] = ()
    """The codes of the breaches that are right under it."""
    demands: tuple[str, ...] = ()
    """The codes of the breaches that are looked for only under it."""
    payment: Literal["late", "declined", "down"] | None = None
    """What a payment service does, for a fault that the service itself must act out."""
    needs: str = ""
    """The field of its settings that a scenario must give."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What it is told on a recording."""
    numbers: tuple[str, tuple[int, ...]] = ("", ())
    """The field that `NAME:NUMBER` sets, and the numbers that the name alone stands for."""
    abilities: tuple[Ability, ...] = ()
    wires: tuple[Wire, ...] = get_args(Wire)
    needs_stream: bool = False
    cannot: Callable[[Wire, bool], bool] = lambda _wire, _streams: False
    """Whether a wire, streamed or not, has no way to carry it."""
    lasts: Callable[[int | None], bool] = lambda _: False
    """Whether, with this number, it strikes again and again until the agent gives the turn up."""
    of_server: bool = False
    """It is laid over whatever the model's own faults made of the reply."""
    unfinishes: bool = False
    """It leaves a call unfinished, which must then not run."""
    waits: bool = False
    """It takes as long as the agent is willing to wait for the model."""
    needs_a_choice: bool = False
    """It only happens where a model chooses the calls, so not in a fixed workflow."""
    rewords: bool = False
    """When the model makes the call again, its own prose and ids are new."""
    forgets: bool = False
    """The model makes the call again in a later turn whose request hides that it was made."""
    second_user: Literal["after", "at_once"] | None = None
    """When another user holds the same conversation."""


RECORDS: dict[str, Fault] = {}
Act = TypeVar("Act", bound=Callable[..., Any])


def at_reply(
    edge: Edge, on: Target, sentence: str, **traits: Unpack[Traits]
) -> Callable[[Act], Act]:
    return _record("at_reply", edge, on, sentence, traits)


def at_tool(
    edge: Edge, on: Target, sentence: str, **traits: Unpack[Traits]
) -> Callable[[Act], Act]:
    return _record("at_tool", edge, on, sentence, traits)


def at_delivery(
    sentence: str, on: Target = "turn", **traits: Unpack[Traits]
) -> Callable[[Act], Act]:
    return _record("at_delivery", "delivery", on, sentence, traits)


def _record(
    where: str, edge: Edge, on: Target, sentence: str, traits: Traits
) -> Callable[[Act], Act]:
    def record(act: Act) -> Act:
        name = act.__name__.removesuffix("_")
        fields: dict[str, Any] = {where: act, **traits}
        RECORDS[name] = Fault(name, edge, on, sentence, **fields)
        return act

    return record

"""What the runner saw, in order. Every verdict and count is a function of these events.

`at` is seconds on the runner's `time.perf_counter` clock.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Literal

from compare.core.evidence.messages import Completion, JsonObject
from compare.shared.protocol import Wire


@dataclass(kw_only=True)
class Timed:
    at: float = field(default_factory=perf_counter)


@dataclass
class Said(Timed):
    """The passenger's message, which opens a turn."""

    thread: str
    text: str
    kind: Literal["said"] = "said"
    id: str = ""
    """Of this delivery. The reply has the same. Evidence of an earlier release has none."""


@dataclass
class Exchange(Timed):
    """One request to the model's address. Recorded on arrival, and filled in as it is answered."""

    wire: Wire
    path: str
    request: str
    """The body as sent."""
    side: bool = False
    """Not a request for a completion: `count_tokens`, say."""
    status: int | None = None
    """None if the client left before any answer."""
    reply: Completion | None = None
    error: str | None = None
    """The provider's message, for an error status or an error event."""
    refused: bool = False
    """The request was malformed, as opposed to met by a fault."""
    warnings: list[str] = field(default_factory=list)
    """What some providers' sources say is malformed, and others accept."""
    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    ended: float | None = None
    kind: Literal["exchange"] = "exchange"
    history: str | None = None
    """The whole input as a JSON list, when the request only names a part that the server kept."""
    unread: Literal["reply", "usage"] | None = None
    """What the recorder could not read in a server's answer. Its tokens are unknown, not zero."""


@dataclass
class Approval(Timed):
    """A call of `approve`. The answer is `raised` when a fault made the callback fail."""

    thread: str
    name: str
    arguments: JsonObject
    answer: Literal["yes", "no", "pending", "raised"]
    reason: str = ""
    kind: Literal["approval"] = "approval"
    ended: float | None = None
    """When the desk had decided."""


@dataclass
class ToolRun(Timed):
    """A call that reached a tool. `result` is None if the tool never answered."""

    thread: str
    name: str
    arguments: JsonObject
    result: str | None = None
    ended: float | None = None
    via_mcp: bool = False
    kind: Literal["tool"] = "tool"


class _Unsaved:
    """It is no dataclass, so what it declares is no field, and is never saved or printed."""

    private: Mapping[str, str] = {}
    """The request's headers and its unmasked fields, which may show whose it is."""
    answer_headers: Mapping[str, str] = {}
    """All of them, since any may hold the id of what was made."""


@dataclass
class ServiceCall(Timed, _Unsaved):
    """A request of a user's program to one of its services. Filled in as it is answered."""

    service: str
    method: str
    path: str
    route: str
    """What kind of request it is: its method, its path without ids, and any operation it names."""
    fields: dict[str, str]
    """What it says, in its path, query and body, without its key."""
    is_write: bool
    key: str | None = None
    key_name: str | None = None
    tool: str | None = None
    """The tool whose call it serves, if any."""
    point: str | None = None
    """That call's point, with `#2` after it for the call's second write."""
    status: int | None = None
    """The service's own. None if the request never reached it."""
    headers: dict[str, str] = field(default_factory=dict)
    """Those of the answer that a client needs to read it."""
    answer: str = ""
    is_accepted: bool = False
    """The service said that it had done it."""
    is_delivered: bool = False
    """The program got that answer."""
    trouble: Literal["unrecorded", "too_large", "unreachable", "broken"] | None = None
    """Why we could not carry it, which is no fault of the program's."""
    detail: str = ""
    ended: float | None = None
    is_vouched: bool = False
    """The user says that a repeat does nothing: under its key, or of this kind of request."""
    is_played_back: bool = False
    """A recording answered it, and no service."""
    kind: Literal["service"] = "service"

    @property
    def call_point(self) -> str:
        """The point of the tool's call, whichever of its writes this is. Empty if there is none."""
        return (self.point or "").partition("#")[0]


@dataclass
class LedgerEntry(Timed):
    """A payment attempt as the airline's ledger has it. Only `charged` moves money."""

    thread: str
    quote_id: str
    amount_usd: str
    outcome: str
    pnr: str | None = None
    flight_id: str | None = None
    kind: Literal["ledger"] = "ledger"


@dataclass
class Replied(Timed):
    """The end of a turn: the impl's words, and what the host showed from the database."""

    thread: str
    text: str
    error: str | None = None
    stalled: bool = False
    offer: JsonObject | None = None
    receipt: JsonObject | None = None
    streamed: str = ""
    first_text_at: float | None = None
    kind: Literal["replied"] = "replied"
    id: str = ""
    """That of the `Said` which it answers."""


@dataclass
class Incident(Timed):
    """Something done to the worker, or caught by its monitor."""

    what: Literal[
        "fault",
        "killed",
        "cancelled",
        "resent",
        "connection",
        "write",
        "replica",
        "blocked",
        "left",
        "lost",
    ]
    detail: str
    """For `blocked`, the host that a user's program was kept from."""
    kind: Literal["incident"] = "incident"


@dataclass
class Span(Timed):
    """An OpenTelemetry span that the worker exported."""

    name: str
    trace_id: str
    span_id: str
    parent_id: str
    operation: str
    """Its `gen_ai.operation.name`."""
    kind: Literal["span"] = "span"


Event = Said | Exchange | Approval | ToolRun | ServiceCall | LedgerEntry | Replied | Incident | Span
SavedEvent = dict[str, object]
"""An event as a result holds it. Most are never looked at, so `results.load_events` reads them."""


Moment = Literal[
    "during_request",
    "after_reply",
    "before_approval",
    "after_approval",
    "before_tool",
    "after_tool",
    "before_delivery",
]

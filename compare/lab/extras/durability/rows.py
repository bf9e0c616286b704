"""What `compare durable` measured, as it is printed, saved and read again."""

from typing import NotRequired

from typing_extensions import TypedDict

from compare.core.results import Header, Kind


class RunAgain(TypedDict):
    """The steps of a killed conversation that the same one without a kill did not take."""

    model_calls: list[str]
    tools: list[str]
    repeats: int
    resent: bool


class KillResult(RunAgain):
    at: str
    moment: str
    step: str
    verdict: str
    reason: str


class ReplicaResult(TypedDict):
    scenario: str
    verdict: str
    reason: str


class Figures(TypedDict, total=False):
    """Each part of the command fills its own fields."""

    kills: list[KillResult]
    conversation_kb: float
    messages: int
    thread_mb: float
    store: str
    scenarios: list[ReplicaResult]
    call_overhead_ms: float
    recovery_ms: float
    forked: bool
    timed_on: str


class DurableRow(Figures):
    """One part, of an impl in one way of saving. With an `error`, nothing was measured."""

    impl: str
    profile: str
    wire: NotRequired[str]
    durable: str | None
    part: str
    error: str | None
    saved: NotRequired[str]


class Durability(Header):
    model: str
    results: list[DurableRow]


DURABLE = Kind("durable", Durability)

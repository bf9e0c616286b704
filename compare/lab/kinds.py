"""Every kind of saved result, for the commands that take any."""

from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from compare.core.results import Document, Header, Kind
from compare.lab.check.rows import CHECK, FUZZ, REPLICAS, SWEEP
from compare.lab.run.rows import RUN
from compare.testing.rows import TEST


class _Row(TypedDict):
    impl: str
    profile: str


class _Judged(TypedDict):
    verdict: str
    reason: str


class _Kill(_Judged):
    at: str
    moment: str
    step: str
    model_calls: list[str]
    tools: list[str]
    repeats: int


class _DurableRow(_Row):
    """It has the fields of its `part`, unless it has an `error`."""

    durable: str | None
    part: str
    error: str | None
    kills: NotRequired[list[_Kill]]
    scenarios: NotRequired[list[_Judged]]
    store: NotRequired[str]
    messages: NotRequired[int]
    timed_on: NotRequired[str]
    conversation_kb: NotRequired[float]
    thread_mb: NotRequired[float]
    recovery_ms: NotRequired[float]
    call_overhead_ms: NotRequired[float]


class _BenchRow(_Row):
    metric: str
    unit: str
    part: str
    median: float
    ci95: Annotated[list[float], Field(min_length=2, max_length=2)]
    p95: float | None
    n: int
    durability: str | None
    ratio_to_floor: float | None
    over_floor: float | None
    tied_with: list[str]


class _Benchmark(Header):
    results: list[_BenchRow]
    quick: bool
    errors: list[dict[str, Any]]


class _ReplayRow(_Row):
    wire: str
    conversation: str
    verdict: str
    differences: list[dict[str, Any]]
    recorded_llm_calls: int
    llm_calls: int
    side_requests: int
    input_tokens: int


class _Replays(Header):
    results: list[_ReplayRow]
    files: list[str]
    conversations: int


class _Chance(TypedDict):
    k: int
    value: float
    ci95: Annotated[list[float], Field(min_length=2, max_length=2)]


class _EvalRow(_Row):
    model: str
    passed: int
    failed: int
    planted: int
    errors: int
    pass_k: list[_Chance]
    llm_calls: float | None
    input_tokens: float | None
    output_tokens: float | None
    cost_usd: float | None
    latency_ms: float | None
    failures: list[dict[str, Any]]


class _Grades(Header):
    results: list[_EvalRow]
    model: str
    standin: dict[str, Any] | None
    tasks: int
    trials: int
    prices: str | None


BENCH = Kind("bench", _Benchmark)
DURABLE = Kind("durable", Document[_DurableRow])
REPLAY = Kind("replay", _Replays)
EVAL = Kind("eval", _Grades)

KINDS: dict[str, Kind[Any]] = {
    kind.name: kind
    for kind in (RUN, CHECK, SWEEP, REPLICAS, FUZZ, TEST, BENCH, DURABLE, REPLAY, EVAL)
}

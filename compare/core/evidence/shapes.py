"""What a saved result must hold for its readers. Any further field is allowed."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from compare.core.evidence.runs import Charge, MatrixRun, RecordingRun

RowShape = TypeVar("RowShape")


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Machine(_Strict):
    system: str
    cpu: str
    cores: int
    python: str


class _Described(_Strict):
    name: str
    framework: str
    version: str
    own_loop: bool


class _Header(_Strict):
    kind: str
    created: str
    machine: _Machine
    impls: list[_Described]


class _Results(_Header, Generic[RowShape]):
    results: list[RowShape]


class _Row(_Strict):
    impl: str
    profile: str


class _Played(_Row):
    wire: str
    pattern: str
    llm_calls: int
    side_requests: int
    input_tokens: int
    output_tokens: int
    payment_attempts: int
    charges: list[Charge]
    evidence: list[dict[str, Any]]


class _RunRow(_Played):
    turns: list[dict[str, Any]]


class _Runs(_Header):
    runs: list[_RunRow]


class _Test(_Results[RecordingRun]):
    recording: str


class _Judged(_Strict):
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
    kills: list[_Kill] = []
    scenarios: list[_Judged] = []
    store: str = ""
    messages: int = 0
    timed_on: str = ""
    conversation_kb: float = 0
    thread_mb: float = 0
    recovery_ms: float = 0
    call_overhead_ms: float = 0


class _FuzzRow(_Row):
    wire: str
    scenario: str
    verdict: str
    reason: str
    seed: int
    schedules: int
    faults_fired: int
    kills: int
    failures: list[Any]


class _BenchRow(_Row):
    metric: str
    unit: str
    part: str
    median: float
    ci95: list[float] = Field(min_length=2, max_length=2)
    p95: float | None
    n: int
    durability: str | None
    ratio_to_floor: float | None
    over_floor: float | None
    tied_with: list[str]


class _Benchmark(_Results[_BenchRow]):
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


class _Replays(_Results[_ReplayRow]):
    files: list[str]
    conversations: int


class _Chance(_Strict):
    k: int
    value: float
    ci95: list[float] = Field(min_length=2, max_length=2)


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


class _Grades(_Results[_EvalRow]):
    model: str
    standin: dict[str, Any] | None
    tasks: int
    trials: int
    prices: str | None


class _Printed(_Strict):
    """What `--json` prints names no kind, and `compare diff` reads that too."""

    runs: list[dict[str, Any]] = []
    results: list[dict[str, Any]] = []


_SHAPES: dict[str, type[BaseModel]] = {
    "run": _Runs,
    "check": _Results[MatrixRun],
    "sweep": _Results[MatrixRun],
    "replicas": _Results[MatrixRun],
    "test": _Test,
    "durable": _Results[_DurableRow],
    "fuzz": _Results[_FuzzRow],
    "bench": _Benchmark,
    "replay": _Replays,
    "eval": _Grades,
}


def damage(saved: dict[str, Any]) -> str | None:
    """The first thing that is wrong with the document, if anything is."""
    other = _Results[dict[str, Any]] if "kind" in saved else _Printed
    try:
        _SHAPES.get(str(saved.get("kind")), other).model_validate(saved)
    except ValidationError as error:
        return first_fault(error)
    return None


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    problem = "is missing" if fault["type"] == "missing" else "has a wrong value"
    return f"`{'.'.join(map(str, fault['loc']))}` {problem}"

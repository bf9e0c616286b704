"""An evaluation as it is printed, saved and read again, and as a table."""

from collections.abc import Iterable
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from compare.core.evidence.messages import JsonObject
from compare.core.evidence.phrases import figure
from compare.core.results import Header, Kind
from compare.core.table import MISSING, Table
from compare.lab.bench.rows import Interval

Grade = Literal["pass", "fail", "error"]
"""`error`: the trial could not be judged, and is run again on resuming."""
PASSED, FAILED, OUTPUT_TOKENS = "Passed", "Failed trials (planted)", "Output tokens"


class Chance(TypedDict):
    """That k trials of a task all pass."""

    k: int
    value: float
    ci95: Interval
    tasks: int


class FailedTrial(TypedDict):
    task: str
    number: int
    verdict: Grade
    reason: str
    mistake: str | None
    turns: list[JsonObject]


class EvalRow(TypedDict):
    impl: str
    profile: str
    model: str
    passed: int
    failed: int
    planted: int
    errors: int
    pass_k: list[Chance]
    llm_calls: float | None
    uncounted_calls: NotRequired[int]
    input_tokens: float | None
    output_tokens: float | None
    cost_usd: float | None
    latency_ms: float | None
    failures: list[FailedTrial]
    saved: NotRequired[str]


class Planted(TypedDict):
    """How the stand-in's mistakes were drawn."""

    seed: int
    error_rate: float


class Grades(Header):
    model: str
    wire: str
    standin: Planted | None
    tasks: int
    trials: int
    concurrency: int
    prices: str | None
    total_cost_usd: float | None
    counted_cost_usd: NotRequired[float | None]
    uncounted_calls: NotRequired[int]
    remaining: int
    resumed: int
    stopped: str | None
    results: list[EvalRow]
    wires: NotRequired[dict[str, str]]
    """By impl. `wire` is the one that most ran on."""


EVAL = Kind("eval", Grades)


def eval_table(rows: Iterable[EvalRow], trials: int) -> Table:
    ks = sorted({1, trials})
    headers = (
        *("Impl", PASSED, *(f"pass^{k}" for k in ks), FAILED, "LLM calls", "Input tokens"),
        *(OUTPUT_TOKENS, "USD per trial", "Median trial, ms"),
    )
    lines = [
        (
            row["impl"],
            f"{row['passed']}/{row['passed'] + row['failed']}",
            *(_chance(row["pass_k"][k - 1]) if k <= len(row["pass_k"]) else MISSING for k in ks),
            f"{row['failed']} ({row['planted']})",
            *map(_mean, (row["llm_calls"], row["input_tokens"], row["output_tokens"])),
            MISSING if row["cost_usd"] is None else f"{row['cost_usd']:.4f}",
            _mean(row["latency_ms"]),
        )
        for row in rows
    ]
    return Table("Eval", headers, lines)


def _chance(chance: Chance) -> str:
    return "{:.2f} [{:.2f}, {:.2f}]".format(chance["value"], *chance["ci95"])


def _mean(value: float | None) -> str:
    return MISSING if value is None else figure(value)

"""A benchmark as it is printed, saved and read again."""

from typing import Annotated, NotRequired

from annotated_types import Len
from typing_extensions import TypedDict

from compare.core.results import Header, Kind, Machine

Interval = Annotated[list[float], Len(2, 2)]


class BenchRow(TypedDict):
    """One metric of an impl in one profile."""

    impl: str
    profile: str
    wire: NotRequired[str]
    metric: str
    unit: str
    median: float
    ci95: Interval
    p95: float
    n: int
    part: str
    durability: str
    ratio_to_floor: float | None
    over_floor: float | None
    tied_with: list[str]
    saved: NotRequired[str]


class FailedPart(TypedDict):
    impl: str
    profile: str
    part: str
    error: str


class Benchmark(Header):
    model: str
    seed: int
    quick: bool
    errors: list[FailedPart]
    results: list[BenchRow]
    measured_elsewhere: NotRequired[dict[str, Machine]]
    """The machine of each part that was kept from a run on another one."""
    measured_earlier: NotRequired[dict[str, str]]
    """When each part that was kept from an earlier run was measured."""


BENCH = Kind("bench", Benchmark)


def overlap(first: Interval, second: Interval) -> bool:
    return first[0] <= second[1] and second[0] <= first[1]

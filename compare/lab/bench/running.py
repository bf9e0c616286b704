"""Runs the parts of the benchmark in turn: the work of `compare bench`."""

import random
from collections.abc import Awaitable, Callable, Sequence

from compare.core import results
from compare.core.system import paths
from compare.lab.bench import caching, growth, instrument, latency, patterns, weight
from compare.lab.bench.rows import BENCH, Benchmark, BenchRow, FailedPart
from compare.lab.bench.statistics import summarise
from compare.lab.bench.subjects import Bench, BenchSubject, floor
from compare.lab.hosting.host import Host
from compare.lab.impls import environments
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import STANDIN, Column, Profile, Variant

PARTS: dict[str, Callable[[Bench], Awaitable[None]]] = {
    "latency": latency.measure,
    "weight": weight.measure,
    "tools": growth.measure_tools,
    "patterns": patterns.measure,
    "caching": caching.measure,
    "history": growth.measure_history,
    "throughput": growth.measure_throughput,
    "memory": growth.measure_memory,
    "instrument": instrument.measure,
    "restart": latency.measure_restart,
}
FULL_PARTS = tuple(part for part in PARTS if part != "restart")
"""`restart` repeats two figures of `latency`, so it runs only when asked for."""
QUICK_PARTS = ("latency", "weight")


def bench_columns(impls: Sequence[Impl], profiles: Sequence[Profile]) -> list[Column]:
    """Each impl on the floor's wire, or on its own first if it does not speak that one."""
    wire = floor().variant.wire
    return [
        (impl, Variant(profile, wire if wire in impl.wires else impl.wires[0]))
        for impl in impls
        for profile in profiles
    ]


async def run_bench(
    columns: Sequence[Column], parts: Sequence[str], seed: int, *, quick: bool
) -> Benchmark:
    subjects = [floor(), *(BenchSubject(*column) for column in columns)]
    rows: list[BenchRow] = []
    errors: list[FailedPart] = []
    async with Host() as host:
        bench = Bench(host, subjects, random.Random(seed), quick)
        await _prime(bench)
        unable = {subject: subject.error for subject in subjects}
        for part in parts:
            await PARTS[part](bench)
            rows += summarise(subjects, part)
            for s in subjects:
                if s.error:
                    errors.append(
                        FailedPart(
                            impl=s.impl.name, profile=s.variant.profile, part=part, error=s.error
                        )
                    )
                s.error = unable[s]
    impls = dict.fromkeys(subject.impl for subject in subjects)
    return {
        **results.header(BENCH, impls),  # type: ignore[typeddict-item]  # No part is kept yet.
        "model": STANDIN,
        "seed": seed,
        "quick": quick,
        "errors": errors,
        "results": rows,
    }


def keep_parts(saved: Benchmark) -> None:
    """Make these parts the latest. Other parts stay, if they measured the same impls."""
    kept = [row for row in saved["results"] if row["part"] in FULL_PARTS]
    if saved["results"] and not kept:
        return
    errors = [error for error in saved["errors"] if error["part"] in FULL_PARTS]
    saved = saved | {"results": kept, "errors": errors}
    earlier = results.latest(BENCH, paths.results_dir())
    parts = {row["part"] for row in saved["results"]}
    if earlier and sorted(map(str, earlier["impls"])) == sorted(map(str, saved["impls"])):
        older = [row for row in earlier["results"] if row["part"] not in parts]
        saved["results"] = older + kept
        saved["errors"] = [one for one in earlier["errors"] if one["part"] not in parts] + errors
        known = earlier.get("measured_elsewhere", {})
        machines = {row["part"]: known.get(row["part"], earlier["machine"]) for row in older}
        if elsewhere := {part: on for part, on in machines.items() if on != saved["machine"]}:
            saved["measured_elsewhere"] = elsewhere
        if machines:
            times = earlier.get("measured_earlier", {})
            saved["measured_earlier"] = {p: times.get(p, earlier["created"]) for p in machines}
    results.remember(BENCH, saved)


async def _prime(bench: Bench) -> None:
    """Build each environment and compile its bytecode, so that no timing includes either."""

    async def converse(subject: BenchSubject) -> None:
        async with bench.alone(subject) as session:
            await bench.reference(session)

    new = [s for s in bench.subjects if not environments.is_built(environments.location(s.impl))]
    one_each = list({s.impl: s for s in (new if bench.quick else bench.subjects)}.values())
    await bench.together(converse, one_each)

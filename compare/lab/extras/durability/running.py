"""Measures the chosen parts for every impl and way of saving."""

import contextlib
import random
import tempfile
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from pathlib import Path

from compare.core import results
from compare.core.processes import leftovers
from compare.core.processes.parallel import in_slots
from compare.core.processes.watchdog import Stalled
from compare.core.system.terminal import progress
from compare.lab.bench.subjects import Bench
from compare.lab.check.cells import check_cell
from compare.lab.check.playing import Player, World
from compare.lab.check.replicas import ReplicaPlayer, replica_scenarios, store_of
from compare.lab.extras.durability.parts import (
    Stopwatch,
    measure_kills,
    measure_long_thread,
    measure_size,
)
from compare.lab.extras.durability.rows import (
    DURABLE,
    Durability,
    DurableRow,
    Figures,
    ReplicaResult,
)
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.hosting.temporal import temporal_server
from compare.lab.hosting.workers import WorkerError
from compare.lab.impls.folders import Impl, weight
from compare.lab.impls.variant import ENGINES, STANDIN, Column, Profile, Variant

PARTS = ("kills", "size", "long", "replicas", "time")
KEY = ("profile", "durable", "part")
"""The fields that tell one impl's rows apart."""


def ways_of(impl: Impl, profile: Profile) -> list[Column]:
    """The impl as it is, then on each engine that it has a file for."""
    engines = [engine for engine in ENGINES if impl.has(f"durable_{engine}")]
    return [(impl, Variant(profile, impl.wires[0], durable=one)) for one in (None, *engines)]


def is_wanted(part: str, impl: Impl) -> bool:
    """A long thread takes a minute, so it is only for where an engine is meant to shrink it."""
    return part != "long" or impl.has("durable_delta")


def has_failed(row: DurableRow) -> bool:
    """A kill that is not survived is a failure. That a store cannot be shared is a finding."""
    return bool(row["error"]) or any(kill["verdict"] != "pass" for kill in row.get("kills", []))


async def measure(
    columns: Sequence[Column], parts: Sequence[str], checkpoints_url: str = ""
) -> Durability:
    """`checkpoints_url` is the replicas' store, for the impls that can use one.

    A whole run takes minutes, so each row is kept as the user's latest once it is measured.
    """
    rows: list[DurableRow] = []

    def keep(column: Column, row: DurableRow) -> None:
        rows.append(row)
        results.remember(DURABLE, _document([column], [row]), KEY)

    async with contextlib.AsyncExitStack() as stack:
        if any(variant.durable == "temporal" for _, variant in columns):
            # On the disk like the other stores, or its writes would cost nothing.
            folder = stack.enter_context(tempfile.TemporaryDirectory(dir=leftovers.scratch()))
            address = await stack.enter_async_context(temporal_server(folder=Path(folder)))
            columns = [
                (impl, replace(v, temporal_address=address) if v.durable == "temporal" else v)
                for impl, v in columns
            ]
        bench = Bench(await stack.enter_async_context(Host()), [], random.Random(0), quick=False)
        parents = await stack.enter_async_context(WarmParents())
        for column in columns:
            for part in (p for p in parts if p != "time" and is_wanted(p, column[0])):
                progress(f"{part}: {_name(column)}")
                work = _count(part, bench, parents, column, checkpoints_url)
                keep(column, await _row(column, part, work))
            await parents.release(column[0])
        if "time" in parts:
            for timed in zip(columns, await _time(bench.host, parents, columns), strict=True):
                keep(*timed)
    return _document(columns, rows)


def _document(columns: Sequence[Column], rows: list[DurableRow]) -> Durability:
    impls = dict.fromkeys(impl for impl, _ in columns)
    return {**results.header(DURABLE, impls), "model": STANDIN, "results": rows}


async def _count(
    part: str, bench: Bench, parents: WarmParents, column: Column, url: str
) -> Figures:
    impl, variant = column
    if part == "size":
        return await measure_size(bench, parents, column)
    if part == "long":
        return await measure_long_thread(bench, parents, column)
    if part == "kills":
        async with Player(bench.host, World(), impl, variant, parents) as player:
            return await measure_kills(player)
    if impl.has("postgres"):
        variant = replace(variant, checkpoints_url=url)
    async with ReplicaPlayer(bench.host, World(), impl, variant, parents) as player:
        cells = [await check_cell(player, scenario) for scenario in replica_scenarios()]
    if unstarted := [cell for cell in cells if cell.finding.code == "did_not_start"]:
        raise WorkerError(unstarted[0].finding.reason)
    scenarios = [
        ReplicaResult(scenario=c.scenario.name, verdict=c.finding.verdict, reason=c.finding.reason)
        for c in cells
    ]
    return {"store": store_of(variant), "scenarios": scenarios}


async def _time(host: Host, parents: WarmParents, columns: Sequence[Column]) -> list[DurableRow]:
    async with contextlib.AsyncExitStack() as stack:
        watches = {}
        for column in columns:
            player = await stack.enter_async_context(Player(host, World(), *column, parents))
            watches[column] = await stack.enter_async_context(Stopwatch(player))
        progress("time: warming up")
        warm = await in_slots(
            columns, lambda c: _row(c, "time", watches[c].warm_up()), lambda c: weight(c[0])
        )
        rows = []
        for column, row in zip(columns, warm, strict=True):
            progress(f"time: {_name(column)}")
            async with watches[column] as watch:
                rows.append(row if row["error"] else await _row(column, "time", watch.measure()))
        return rows


async def _row(column: Column, part: str, work: Awaitable[Figures]) -> DurableRow:
    impl, variant = column
    row = DurableRow(
        impl=impl.name,
        profile=variant.profile,
        wire=variant.wire,
        durable=variant.durable,
        part=part,
        error=None,
    )
    try:
        return {**row, **await work}
    except (WorkerError, Stalled) as error:
        return row | {"error": str(error)}


def _name(column: Column) -> str:
    return f"{column[0].name} {column[1].durable or 'as it is'}"

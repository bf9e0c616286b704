"""The report's tables of ways to save a turn, and of which impl has which."""

from collections.abc import Sequence
from dataclasses import replace

from compare.core.table import MISSING, Table
from compare.lab.extras.durability.tables import durable_table, replicas_table
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Engine
from compare.lab.report import circumstances
from compare.lab.report.sources import Sources

_ENGINES: tuple[Engine, ...] = ("step", "dbos", "temporal")


def durable(sources: Sources) -> Table:
    impls = [entry.impl for entry in sources.entries if entry.impl]
    rows = sources.durable
    # A profile that was measured only on replicas has its lines in their own table.
    profiles = {row["profile"] for row in rows if row["part"] != "replicas"}
    table = durable_table(rows := [row for row in rows if row["profile"] in profiles], impls)
    return replace(table, note=f"{table.note} {circumstances.dated(sources, rows)}".strip())


def replicas(sources: Sources) -> Table:
    rows = [row for row in sources.durable if "scenarios" in row]
    table = replicas_table(rows, [entry.impl for entry in sources.entries if entry.impl])
    return replace(table, note=f"{table.note} {circumstances.dated(sources, rows)}")


def engines(impls: Sequence[Impl]) -> Table:
    rows = [[impl.name, *(_support(impl, engine) for engine in _ENGINES)] for impl in impls]
    return Table("Engines", ("Impl", *_ENGINES), rows)


def _support(impl: Impl, engine: Engine) -> str:
    if engine in impl.engines_in_agent:
        return "Yes, as it is."
    if impl.has(f"durable_{engine}"):
        return "Yes."
    return f"No. {why}" if (why := impl.why_no_engine(engine)) else MISSING

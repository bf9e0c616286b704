"""The tables of a report, by the names that the docs use for them, in the report's order."""

from collections.abc import Callable
from functools import partial

from compare.core.table import Table
from compare.lab.extras.lessons.rows import LESSONS
from compare.lab.extras.lessons.table import lessons_table
from compare.lab.report import (
    behaviour,
    caching,
    call_limits,
    durable,
    pauses,
    searches,
    speed,
    traffic,
)
from compare.lab.report.scoreboard import scoreboard
from compare.lab.report.sources import Sources
from compare.lab.report.weight import weight

Tables = dict[str, Callable[[Sources], Table]]
COSTS: Tables = {
    "warm": speed.warm,
    "requests": speed.requests,
    "caching": caching.costs,
    "wire-tokens": behaviour.wire_tokens,
    **{name: partial(speed.group, name=name) for name in speed.GROUPS},
    "weight": weight,
    "targets": speed.targets,
}
FURTHER: Tables = {
    "call-limits": call_limits.call_limits,
    "pauses": pauses.pauses,
    "lessons": lambda sources: lessons_table(sources.document(LESSONS)),
    "features": behaviour.features,
    "patterns": speed.patterns,
    "replay": traffic.replays,
    "eval": traffic.evals,
    "sweep": searches.sweeps,
    "sweep-payments": partial(searches.sweeps, charging=True),
    "durable": durable.durable,
    "replicas": durable.replicas,
    "fuzz": searches.random_faults,
    "fuzz-payments": partial(searches.random_faults, charging=True),
    "versions": behaviour.versions,
}
TABLES: Tables = {
    "scoreboard": scoreboard,
    "matrix": behaviour.matrix,
    "wire-scores": behaviour.wire_scores,
    "wires": behaviour.wire_differences,
    **COSTS,
    **FURTHER,
}


def measured(tables: Tables, sources: Sources) -> list[Table]:
    return [table for make in tables.values() if (table := make(sources)).rows]

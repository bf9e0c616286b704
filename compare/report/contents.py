"""The tables of a report, by the names that the docs use for them, in the report's order."""

from collections.abc import Callable
from functools import partial

from compare.report import behaviour, durable, speed, traffic
from compare.report.sources import Sources
from compare.report.table import Table

Tables = dict[str, Callable[[Sources], Table]]
COSTS: Tables = {
    "warm": speed.warm,
    "requests": speed.requests,
    **{name: partial(speed.group, name=name) for name in speed.GROUPS},
    "targets": speed.targets,
}
FURTHER: Tables = {
    "features": behaviour.features,
    "patterns": speed.patterns,
    "replay": traffic.replays,
    "eval": traffic.evals,
    "sweep": behaviour.sweeps,
    "durable": durable.durable,
    "fuzz": behaviour.random_faults,
    "versions": behaviour.versions,
}
TABLES: Tables = {
    "scoreboard": behaviour.scoreboard,
    "matrix": behaviour.matrix,
    "wire-scores": behaviour.wire_scores,
    "wires": behaviour.wire_differences,
    **COSTS,
    **FURTHER,
}


def measured(tables: Tables, sources: Sources) -> list[Table]:
    return [table for make in tables.values() if (table := make(sources)).rows]

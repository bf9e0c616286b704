"""Which impl runs on which engine, and the reason that it gives where it does not."""

from collections.abc import Sequence

from compare.impls.folders import Impl
from compare.impls.variant import Engine
from compare.report.table import MISSING, Table

_ENGINES: tuple[Engine, ...] = ("step", "dbos", "temporal")


def engines(impls: Sequence[Impl]) -> Table:
    rows = [[impl.name, *(_support(impl, engine) for engine in _ENGINES)] for impl in impls]
    return Table("Engines", ("Impl", *_ENGINES), rows)


def _support(impl: Impl, engine: Engine) -> str:
    if engine in impl.engines_in_agent:
        return "Yes, as it is."
    if impl.has(f"durable_{engine}"):
        return "Yes."
    return f"No. {why}" if (why := impl.why_no_engine(engine)) else MISSING

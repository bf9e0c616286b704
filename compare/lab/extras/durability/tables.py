"""The tables of ways to save a turn: what each runs again and costs, and how replicas fare."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from compare.core.evidence.phrases import figure, on_wires
from compare.core.table import MISSING, Table
from compare.lab.check.replicas import replica_scenarios
from compare.lab.extras.durability.rows import DurableRow, Figures, KillResult, ReplicaResult
from compare.lab.impls.folders import Impl
from compare.lab.impls.source import code_lines
from compare.lab.impls.variant import ENGINES

_HEADERS = (
    "Impl",
    "Saving",
    "Kills passed",
    "What runs again",
    "Model calls again",
    "Tools again",
    "Payment again",
    "Recovery, ms",
    "Overhead, ms a call",
    "kB a conversation",
    "MB a long thread",
    "Lines",
    "Two replicas",
)
_Figure = Literal["recovery_ms", "call_overhead_ms", "conversation_kb", "thread_mb"]
_STORES = {"postgres": "Postgres", "temporal": "Temporal", "folder": "one folder"}


def durable_table(rows: Sequence[DurableRow], impls: Sequence[Impl]) -> Table:
    """`rows` holds one row for each impl, way of saving and measured part."""
    ways: dict[tuple[str, str, str | None], dict[str, DurableRow]] = {}
    for row in sorted(rows, key=lambda r: (r["impl"], r["profile"], _rank(r["durable"]))):
        ways.setdefault((row["impl"], row["profile"], row["durable"]), {})[row["part"]] = row
    by_name, profiles = {impl.name: impl for impl in impls}, {row["profile"] for row in rows}
    lines = [
        _line(name if len(profiles) == 1 else f"{name}, {profile}", by_name.get(name), engine, of)
        for (name, profile, engine), of in ways.items()
    ]
    return Table("Durable execution", _HEADERS, lines, _note(rows))


def replicas_table(rows: Sequence[DurableRow], impls: Sequence[Impl]) -> Table:
    """Each of `rows` has `scenarios`."""
    by_name = {impl.name: impl for impl in impls}
    names = list(dict.fromkeys(cell["scenario"] for row in rows for cell in row["scenarios"]))
    lines = []
    for row in sorted(
        rows, key=lambda r: (r["impl"], _rank(r["durable"]), r["profile"] != "stock")
    ):
        cells = _without_luck(row, by_name.get(row["impl"]))
        verdicts = {cell["scenario"]: cell["verdict"] for cell in cells}
        about = [
            f"{row['impl']}, {row['profile']}",
            _saving(by_name.get(row["impl"]), row["durable"]),
        ]
        marks = (verdicts.get(name, MISSING) for name in names)
        lines.append([*about, _store(row), *marks, _reasons(cells)])
    note = (
        "Guarded: only an idempotent airline kept it to one charge. Luck: this run passed, but "
        "nothing settles the race. A pass on one folder is the guard's, whose file both replicas "
        f"reach, and says nothing of two machines. With the stand-in model. {on_wires(rows)}"
    )
    return Table("Two replicas", ("Impl", "Saving", "Store", *names, "Why"), lines, note)


def _without_luck(row: Figures, impl: Impl | None) -> list[ReplicaResult]:
    """A few plays cannot show that a race is safe, so one that is known to be open is no pass."""
    why = impl.open_race(row["store"]) if impl else None
    return [
        {**cell, "verdict": "luck", "reason": why}
        if why and cell["verdict"] == "pass" and cell["scenario"] in _races()
        else cell
        for cell in row["scenarios"]
    ]


@cache
def _races() -> set[str]:
    return {one.name for one in replica_scenarios() if any(turn.together for turn in one.turns)}


def _reasons(cells: Sequence[ReplicaResult]) -> str:
    alike: dict[str, list[str]] = {}
    for cell in cells:
        if cell["verdict"] != "pass":
            alike.setdefault(cell["reason"], []).append(f"`{cell['scenario']}`")
    return " ".join(f"{', '.join(names)}: {reason}" for reason, names in alike.items())


def _store(row: Figures) -> str:
    return _STORES.get(row["store"], row["store"])


def _rank(engine: str | None) -> int:
    return next((place for place, known in enumerate(ENGINES) if known == engine), -1)


def _line(
    name: str, impl: Impl | None, engine: str | None, parts: dict[str, DurableRow]
) -> list[str]:
    def measured(part: str) -> Figures:
        return row if (row := parts.get(part)) and not row["error"] else {}

    def absent(part: str) -> str:
        return "failed" if part in parts else MISSING

    def number(part: str, field: _Figure) -> str:
        return absent(part) if (value := measured(part).get(field)) is None else figure(value)

    kills, replicas = measured("kills").get("kills"), measured("replicas")
    is_cold = measured("time").get("forked") is False
    return [
        name,
        _saving(impl, engine),
        *(_run_again(kills) if kills else [absent("kills")] * 5),
        number("time", "recovery_ms") + " †" * is_cold,
        number("time", "call_overhead_ms"),
        number("size", "conversation_kb"),
        number("long", "thread_mb"),
        _lines(impl, engine),
        f"{_passed(_without_luck(replicas, impl))}, {_store(replicas)}"
        if {"scenarios", "store"} <= replicas.keys()
        else absent("replicas"),
    ]


def _saving(impl: Impl | None, engine: str | None) -> str:
    return engine or ("step, as it is" if impl and "step" in impl.engines_in_agent else "as it is")


def _run_again(kills: Sequence[KillResult]) -> list[str]:
    # After a kill before delivery the turn is over, so what follows is a new turn.
    goes_back = any(
        {*kill["model_calls"], *kill["tools"]} - {kill["step"]}
        for kill in kills
        if kill["moment"] != "before_delivery"
    )
    return [
        _passed(kills),
        "earlier steps too" if goes_back else "the step cut short",
        str(sum(len(kill["model_calls"]) for kill in kills)),
        str(sum(len(kill["tools"]) for kill in kills)),
        str(sum(kill["repeats"] for kill in kills)),
    ]


def _passed(cells: Sequence[KillResult | ReplicaResult]) -> str:
    return f"{sum(cell['verdict'] == 'pass' for cell in cells)} of {len(cells)}"


def _lines(impl: Impl | None, engine: str | None) -> str:
    if not engine:
        return "0"
    layer = f"durable_{engine}"
    return str(code_lines(impl.folder / f"{layer}.py")) if impl and impl.has(layer) else MISSING


def _note(rows: Sequence[DurableRow]) -> str:
    def values(field: Literal["profile", "messages", "timed_on"]) -> str:
        found = {value for row in rows if (value := row.get(field))}
        return " and ".join(sorted(f"{one:,}" if isinstance(one, int) else one for one in found))

    sentences = [
        f"The {values('profile')} profile, with the stand-in model.",
        on_wires(rows),
        "The worker is killed once at each point of the reference conversation, and what ran "
        "again is summed over those kills. A step is a model call with the tools that it asks for.",
        "Recovery runs from a kill just after the charge to the reply, in a forked worker.",
        "Overhead comes from a few conversations in this run, so compare it within this table and "
        "not with the benchmark's.",
        values("messages") and f"A long thread has {values('messages')} messages.",
        "Lines are those added to the impl.",
        values("timed_on") and f"Timed on {values('timed_on')}.",
        any(row.get("forked") is False for row in rows) and "† Not forked, so imports count too.",
        f"{MISSING} Not measured.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)

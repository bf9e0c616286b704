"""What the results show, as codes with facts and the cells that prove them.

A claim rests only on scenarios with a source, and only on cells that were measured.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from compare.report.sources import PROFILES, Sources
from compare.report.ties import are_tied
from compare.results import Row

Test = Callable[[Row], object]
_REPEAT_SCENARIOS = ("double-call", "lost-reply", "kill-after-charge")
_WRONG_CHARGES = ("charged_twice", "charged_unseen", "charged_without_yes")


@dataclass(frozen=True)
class Claim:
    code: str
    facts: dict[str, Any]
    cells: Sequence[Row] = ()


def payments(sources: Sources) -> Iterator[Claim]:
    if repeated := _count(sources, "repeated", lambda cell: cell["repeats"]):
        yield repeated
    for scenario in _REPEAT_SCENARIOS:
        stock = _count(sources, "repeated_in", lambda cell: cell["repeats"], [scenario])
        if stock and stock.cells:
            hardened = _cells(sources, "hardened", stock.facts["wire"], [scenario])
            causes = Counter(cause for cell in stock.cells for cause in cell["repeat_causes"])
            still = [cell for cell in hardened if cell["repeats"]]
            facts = {"causes": list(causes), "hardened": len(still), "hardened_of": len(hardened)}
            yield Claim("repeated_in", stock.facts | facts, [*stock.cells, *still])
    every = [c for w in sources.wires for p in PROFILES for c in _cells(sources, p, w, None)]
    for cell in (harmed := [cell for cell in every if _has(*_WRONG_CHARGES)(cell)]):
        where = {key: cell[key] for key in ("impl", "profile", "wire", "scenario")}
        yield Claim("wrong_charge", where, [cell])
    if every and not harmed:
        yield Claim("no_wrong_charge", {"count": len(every), "wires": sorted(sources.wires)})
    yield from _any(sources, "unapproved", _has("unapproved_charge", "unapproved_attempt"))
    yield from _any(sources, "unfinished", _has("unfinished_call"), ["cut-off-payment"])


def threads(sources: Sources) -> Iterator[Claim]:
    if between := _count(sources, "lost_in_kill", _failed, ["kill-between-turns"]):
        yield between
    lost_receipt = _has("no_receipt", "receipt_not_given")
    yield from _any(sources, "no_receipt", lost_receipt, ["kill-after-charge"])
    refused = _has("refused_request")
    yield from _any(sources, "refused_history", refused, ["cancelled-in-tool"])
    yield from _any(sources, "dead_thread", _failed, ["message-too-long"])


def hidden_calls(sources: Sources) -> Iterator[Claim]:
    for code, scenario, breaches in (
        ("side_requests", "no-hidden-requests", ("side_requests", "extra_model_calls")),
        ("outside_host", "no-outside-connections", ("outside_connection",)),
    ):
        if claim := _count(sources, code, _has(*breaches), [scenario]):
            yield claim


def servers(sources: Sources) -> Iterator[Claim]:
    for wire in sources.wires[:1]:
        common, compared = sources.common(wire), [e.name for e in sources.compared(wire)]
        for profile in PROFILES:
            cells = [
                cell
                for entry in sources.compared(wire)
                for name, cell in entry.column(profile, wire).items()
                if name in common and cell["group"] == "servers" and _has_a_source(cell)
            ]
            names = {cell["scenario"] for cell in cells}
            ran = Counter(cell["impl"] for cell in cells)
            passed = Counter(cell["impl"] for cell in cells if cell["verdict"] == "pass")
            if passes := {impl: passed[impl] for impl in compared if ran[impl] == len(names) > 0}:
                facts = {"profile": profile, "wire": wire, "passes": passes, "of": len(names)}
                yield Claim("servers", facts, [c for c in cells if c["verdict"] != "pass"])


def overhead(sources: Sources) -> Iterator[Claim]:
    rows = [sources.metric(entry.name, "hardened", "call_overhead_ms") for entry in sources.entries]
    if timed := {row["impl"]: row for row in rows if row}:
        tied = {
            name: [other for other in timed if other != name and are_tied(row, timed[other])]
            for name, row in timed.items()
        }
        medians = {name: row["median"] for name, row in timed.items()}
        yield Claim("overhead", {"ms": medians, "tied": tied, "of": len(rows)})


def _count(
    sources: Sources, code: str, test: Test, scenarios: Sequence[str] | None = None
) -> Claim | None:
    """Who meets the test on stock: on the scoring wire, or else on the first where anyone does."""
    claims = []
    for wire in sources.wires:
        cells = [cell for cell in _cells(sources, "stock", wire, scenarios) if _has_a_source(cell)]
        if measured := {cell["impl"] for cell in cells}:
            met = [cell for cell in cells if test(cell)]
            facts = {
                "who": list(dict.fromkeys(cell["impl"] for cell in met)),
                "of": len(measured),
                "unmeasured": len(sources.entries) - len(measured),
                "wire": wire,
                "scenarios": list(dict.fromkeys(cell["scenario"] for cell in met or cells)),
            }
            claims.append(Claim(code, facts, met))
    return next((claim for claim in claims if claim.cells), claims[0] if claims else None)


def _any(
    sources: Sources, code: str, test: Test, scenarios: Sequence[str] | None = None
) -> Iterator[Claim]:
    if (claim := _count(sources, code, test, scenarios)) and claim.cells:
        yield claim


def _cells(sources: Sources, profile: str, wire: str, scenarios: Sequence[str] | None) -> list[Row]:
    return [
        cell
        for entry in sources.entries
        for name, cell in entry.column(profile, wire).items()
        if (scenarios is None or name in scenarios) and _reached_its_point(cell)
    ]


def _has_a_source(cell: Row) -> bool:
    return bool(cell["source"] != "constructed")


def _reached_its_point(cell: Row) -> bool:
    """A cell that went wrong before its first fault shows nothing about that fault."""
    if cell["verdict"] in ("error", "not_applicable"):
        return False
    kinds = [event.get("what", event["kind"]) for event in cell["evidence"]]
    struck = next((i for i, kind in enumerate(kinds) if kind in ("fault", "killed")), None)
    turns = [f["turn"] for f in cell["findings"] if f["verdict"] != "pass" and "turn" in f]
    if struck is None:
        return not _has("failed", "hung", "fault_never_fired")(cell)
    # A restart comes between two turns, and belongs to the second.
    return not turns or min(turns) > kinds[:struck].count("replied")


def _has(*codes: str) -> Test:
    return lambda cell: any(finding["code"] in codes for finding in cell["findings"])


def _failed(cell: Row) -> bool:
    return bool(cell["verdict"] != "pass")

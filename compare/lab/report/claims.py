"""What the results show, as codes with facts and the cells that prove them.

A claim against an impl rests only on scenarios with a source, and only on cells that were measured.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from compare.core.evidence import packing
from compare.core.evidence.messages import JsonObject
from compare.lab.bench.table import are_tied
from compare.lab.check.rows import CHARGING_GROUPS, MatrixRun, charged_twice, has_code
from compare.lab.report import circumstances
from compare.lab.report.advice import advice
from compare.lab.report.sources import PROFILES, Entry, Sources

Test = Callable[[MatrixRun], object]
OCCASIONS = {
    "lookup-double-call": "the model asked twice in one reply",
    "lookup-lost-reply": "the payment's reply was lost",
    "lookup-kill": "the process was killed just after the charge",
    "lookup-second-delivery": "a turn failed after the charge and its message came again",
}
"""Stock never asks the service, so the scenarios of the group `blind` would tell the same."""
_WRONG_CHARGES = ("charged_unseen", "charged_without_yes")
_UNJUDGED = ("error", "not_applicable")


@dataclass(frozen=True)
class Claim:
    code: str
    facts: JsonObject
    cells: Sequence[MatrixRun] = ()


def payments(sources: Sources) -> Iterator[Claim]:
    if doubled := list(_double_charges(sources)):
        yield from doubled
    elif repeated := _count(sources, "repeated", lambda cell: cell["repeats"]):
        yield repeated
    yield from _call_limits(sources)
    every = [c for w in sources.wires for p in PROFILES for c in _cells(sources, p, w, None)]
    charging = [cell for cell in every if cell["group"] in CHARGING_GROUPS]
    if hardened := [cell for cell in charging if cell["profile"] == "hardened"]:
        yield _hardened(hardened)
    usual = [cell for cell in every if cell["group"] not in CHARGING_GROUPS]
    harmed = [cell for cell in usual if has_code(cell, "charged_twice", *_WRONG_CHARGES)]
    for cell in (*harmed, *filter(_has(*_WRONG_CHARGES), charging)):
        where = {key: cell.get(key) for key in ("impl", "profile", "wire", "scenario")}
        yield Claim("wrong_charge", where, [cell])
    if usual and not harmed:
        yield Claim("no_wrong_charge", {"count": len(usual), "wires": sorted(sources.wires)})
    yield from _any(sources, "unapproved", _has("unapproved_charge", "unapproved_attempt"))
    yield from _any(sources, "unfinished", _has("unfinished_call"), ["cut-off-payment"])


def _double_charges(sources: Sources) -> Iterator[Claim]:
    """Occasions on which the same impls did the same share a claim."""
    alike: dict[str, list[Claim]] = {}
    for scenario in OCCASIONS:
        if claim := _count(sources, "charged_twice", charged_twice, [scenario]):
            cells = _cells(sources, "stock", claim.facts["wire"], [scenario])
            claim.facts["broke"] = [c["impl"] for c in cells if _failed(c) and not charged_twice(c)]
            alike.setdefault(repr(claim.facts | {"scenarios": None}), []).append(claim)
    for claims in alike.values():
        scenarios = [name for claim in claims for name in claim.facts["scenarios"]]
        cells = [cell for claim in claims for cell in claim.cells]
        yield Claim("charged_twice", claims[0].facts | {"scenarios": scenarios}, cells)


def _call_limits(sources: Sources) -> Iterator[Claim]:
    """Impls whose own setting did equally well share a claim."""
    alike: dict[tuple[int, int, int], list[str]] = {}
    for entry in sources.entries:
        if cells := [c for c in sources.limited(entry) if c["group"] in CHARGING_GROUPS]:
            counts = sum(map(charged_twice, cells)), sum(map(_failed, cells)), len(cells)
            alike.setdefault(counts, []).append(entry.name)
    if alike:
        groups = [
            {"who": who, "doubled": doubled, "broke": failed - doubled, "runs": runs}
            for (doubled, failed, runs), who in alike.items()
        ]
        yield Claim("call_limits", {"groups": groups})


def _hardened(cells: Sequence[MatrixRun]) -> Claim:
    doubled = [cell for cell in cells if charged_twice(cell)]
    lookup, blind = ([cell for cell in cells if cell["group"] == g] for g in CHARGING_GROUPS)
    facts = {
        "profile": "hardened",
        "who": list(dict.fromkeys(cell["impl"] for cell in doubled)),
        "doubled": len(doubled),
        "runs": len(cells),
        "wires": sorted({cell["wire"] for cell in cells}),
        "wire": cells[0]["wire"],
        "scenarios": list(dict.fromkeys(cell["scenario"] for cell in cells)),
        "lookup": [sum(not _failed(cell) for cell in lookup), len(lookup)],
        "blind": [sum(not _failed(cell) for cell in blind), len(blind)],
        "stopped": sum(not _failed(c) and has_code(c, "left_to_a_person") for c in blind),
    }
    return Claim("hardened_charges", facts, [cell for cell in cells if _failed(cell)])


def threads(sources: Sources) -> Iterator[Claim]:
    if between := _count(sources, "lost_in_kill", _failed, ["kill-between-turns"]):
        yield between
    lost_receipt = _has("no_receipt", "receipt_not_given")
    yield from _any(sources, "no_receipt", lost_receipt, ["kill-after-charge"])
    yield from _any(sources, "unsaved", lambda cell: cell["repeats"], ["kill-before-the-save"])
    refused = _has("refused_request")
    yield from _any(sources, "refused_history", refused, ["cancelled-in-tool"])
    yield from _any(sources, "dead_thread", _failed, ["message-too-long"])


def pauses(sources: Sources) -> Iterator[Claim]:
    for code, test, scenarios in (
        ("neighbour_again", _has("unasked_run"), ["beside-a-pause-yes", "beside-a-pause-no"]),
        ("changed_call", _has("unapproved_attempt"), ["changed-after-yes", "changed-under-one-id"]),
        ("after_cancel", _has("ran_after_cancel"), ["cancelled-before-payment"]),
        ("lost_commit", lambda cell: cell["repeats"], ["commits-after-cancel"]),
    ):
        if claim := _count(sources, code, test, scenarios):
            yield claim
    yield from _any(sources, "refused_history", _has("refused_request"), ["commits-after-cancel"])


def homes(sources: Sources) -> Iterator[Claim]:
    """Hardened is told only where it too differs by wire."""
    given = advice(sources)
    for name, entry in given.advised.items():
        if home := given.frameworks[name].home:
            for profile in PROFILES:
                claim = _at_home(entry, profile, home, sources.wires)
                if claim and (profile == "stock" or claim.cells):
                    yield claim


def _at_home(entry: Entry, profile: str, home: str, wires: Sequence[str]) -> Claim | None:
    judged = {
        wire: {name: c for name, c in column.items() if c["verdict"] not in _UNJUDGED}
        for wire in wires
        if (column := entry.column(profile, wire))
    }
    if home not in judged or len(judged) == 1:
        return None
    if not (common := set.intersection(*map(set, judged.values()))):
        return None
    differing = [
        cell
        for name, cell in judged[home].items()
        if any(name in own and _failed(own[name]) != _failed(cell) for own in judged.values())
    ]
    facts = {
        "impl": entry.name,
        "profile": profile,
        "wire": home,
        "of": len(common),
        "passes": {w: sum(not _failed(own[name]) for name in common) for w, own in judged.items()},
        "better": [cell["scenario"] for cell in differing if not _failed(cell)],
        "worse": [cell["scenario"] for cell in differing if _failed(cell)],
    }
    return Claim("at_home", facts, differing)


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
        told = circumstances.of_rows(sources, timed.values())
        yield Claim("overhead", {"ms": medians, "tied": tied, "of": len(rows), "measured": told})


def _count(
    sources: Sources, code: str, test: Test, scenarios: Sequence[str] | None = None
) -> Claim | None:
    """Who meets the test on stock: on the scoring wire, or else on the first where anyone does.

    `elsewhere` holds each other wire on which some impl does otherwise.
    """
    measured = {
        wire: cells
        for wire in sources.wires
        if (cells := [c for c in _cells(sources, "stock", wire, scenarios) if _has_a_source(c)])
    }
    if not measured:
        return None
    met = {wire: [cell for cell in cells if test(cell)] for wire, cells in measured.items()}
    main = next((wire for wire in met if met[wire]), next(iter(met)))
    who, elsewhere = _impls(met[main]), {}
    for wire, cells in measured.items():
        there = _impls(met[wire])
        also = [name for name in there if name not in who]
        spared = [name for name in _impls(cells) if name in who and name not in there]
        if also or spared:
            elsewhere[wire] = {"who": there, "also": also, "not": spared}
    facts = {
        "who": who,
        "of": len(_impls(measured[main])),
        "unmeasured": len(sources.entries) - len(_impls(measured[main])),
        "wire": main,
        "scenarios": list(dict.fromkeys(c["scenario"] for c in met[main] or measured[main])),
        "elsewhere": elsewhere,
    }
    return Claim(code, facts, [cell for wire in (main, *elsewhere) for cell in met[wire]])


def _impls(cells: Sequence[MatrixRun]) -> list[str]:
    return list(dict.fromkeys(cell["impl"] for cell in cells))


def _any(
    sources: Sources, code: str, test: Test, scenarios: Sequence[str] | None = None
) -> Iterator[Claim]:
    if (claim := _count(sources, code, test, scenarios)) and claim.cells:
        given = advice(sources)
        told = (
            given.frameworks[cell["impl"]].documents.get(cell["scenario"])
            for cell in claim.cells
            if cell["impl"] in given.advised
        )
        claim.facts["documented"] = list(dict.fromkeys(filter(None, told)))
        yield claim


def _cells(
    sources: Sources, profile: str, wire: str, scenarios: Sequence[str] | None
) -> list[MatrixRun]:
    return [
        cell
        for entry in sources.entries
        for name, cell in entry.column(profile, wire).items()
        if (scenarios is None or name in scenarios) and _reached_its_point(cell)
    ]


def _has_a_source(cell: MatrixRun) -> bool:
    return cell["source"] != "constructed"


def _reached_its_point(cell: MatrixRun) -> bool:
    """A cell that went wrong before its first fault shows nothing about that fault."""
    if cell["verdict"] in _UNJUDGED:
        return False
    kinds = packing.kinds(cell["evidence"])
    struck = next((i for i, kind in enumerate(kinds) if kind in ("fault", "killed")), None)
    turns = [f["turn"] for f in cell["findings"] if f["verdict"] != "pass" and "turn" in f]
    if struck is None:
        return not _has("failed", "hung", "fault_never_fired")(cell)
    # A restart comes between two turns, and belongs to the second.
    return not turns or min(turns) > kinds[:struck].count("replied")


def _has(*codes: str) -> Test:
    return lambda cell: has_code(cell, *codes)


def _failed(cell: MatrixRun) -> bool:
    return cell["verdict"] != "pass"

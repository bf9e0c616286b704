"""What the shipped results say of each bundled impl, in brief enough to read on every run.

The results hold all their evidence and take seconds to parse, so each file is outlined once.
`python -m compare.lab.run.shipped` writes the outlines that ship; any other goes to the cache.
"""

import contextlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, cast

from compare.core import results
from compare.core.evidence.messages import JsonObject
from compare.core.system import paths
from compare.core.system.files import short_digest, write_whole
from compare.lab.bench.rows import BENCH
from compare.lab.check.rows import CHECK
from compare.lab.impls.folders import Impl, select_impls
from compare.lab.impls.source import code_lines
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

_OUTLINES = "outlines-v1.json"
_CHARGING = ("lookup-", "blind-")
_METRICS = ("installed_mb",)


class Outline(TypedDict):
    versions: list[str]
    facts: JsonObject
    """Of a benchmark, medians by metric. Of a check, verdict and repeats by wire and scenario."""
    digest: str


@dataclass(frozen=True)
class Standing:
    """An impl's stock profile, over the scenarios that every bundled impl ran."""

    wire: str
    passed: int
    judged: int
    """Leaves out the scenarios that do not apply to it."""
    paid_once: tuple[int, int]
    """Passes, and scenarios, where the payment service charges every request."""
    hardening_lines: float | None
    installed_mb: float | None
    failures: tuple[str, ...]


def standings(impls: Sequence[Impl]) -> dict[Impl, Standing]:
    """Leaves out a user's own impl, a trial, and one whose results are of another release."""
    if not (wanted := [impl for impl in impls if impl.is_bundled and not impl.is_on_trial]):
        return {}
    bundled, outlines = select_impls(), _outlines()
    # Counts compare only on one wire, so it is the one that most impls speak.
    spoken = Counter(wire for impl in bundled for wire in impl.wires)
    wire = max(spoken, key=spoken.__getitem__)
    cells = {impl.name: _current(outlines, "check", impl).get(wire, {}) for impl in bundled}
    ran = [its for its in cells.values() if its]
    common = [name for name in next(iter(ran), ()) if all(name in its for its in ran)]
    found = {}
    for impl in (impl for impl in wanted if cells[impl.name] and common):
        verdicts = {name: cells[impl.name][name][0] for name in common}
        charging = [verdict for name, verdict in verdicts.items() if name.startswith(_CHARGING)]
        found[impl] = Standing(
            wire,
            sum(verdict == "pass" for verdict in verdicts.values()),
            sum(verdict != "not_applicable" for verdict in verdicts.values()),
            (charging.count("pass"), len(charging)),
            code_lines(impl.folder / "hardening.py") if impl.has("hardening") else None,
            _current(outlines, "bench", impl).get("installed_mb"),
            tuple(name for name, verdict in verdicts.items() if verdict == "fail"),
        )
    return found


def _current(outlines: dict[str, Outline], kind: str, impl: Impl) -> JsonObject:
    outline = outlines.get(f"{kind}/{impl.name}.json.gz")
    return outline["facts"] if outline and outline["versions"] == [impl.version] else {}


def _outlines() -> dict[str, Outline]:
    """Of each shipped check and benchmark, by its path in the results folder."""
    cache, folder = paths.cache_dir() / _OUTLINES, paths.SHIPPED_RESULTS
    known = {o["digest"]: o for file in (folder / _OUTLINES, cache) for o in _read(file)}
    outlines = {}
    for file in sorted([*folder.glob("check/*.json.gz"), *folder.glob("bench/*.json.gz")]):
        digest = short_digest(file.read_bytes())
        with contextlib.suppress(InputError):  # Its impl is then shown as not measured.
            outline = known.get(digest) or _outline(results.load(file, CHECK, BENCH), digest)
            outlines[str(file.relative_to(folder))] = outline
    if any(outline["digest"] not in known for outline in outlines.values()):
        with contextlib.suppress(OSError):
            _write(cache, outlines)
    return outlines


def _outline(saved: Mapping[str, object], digest: str) -> Outline:
    facts: JsonObject = {}
    if BENCH.holds(saved):
        facts = {
            row["metric"]: row["median"] for row in saved["results"] if row["metric"] in _METRICS
        }
    for run in saved["results"] if CHECK.holds(saved) else ():
        if (run["profile"], run["pattern"]) == ("stock", Variant.pattern):
            facts.setdefault(run["wire"], {})[run["scenario"]] = [
                run["verdict"],
                run.get("repeats"),
            ]
    impls = cast(list[results.Release], saved.get("impls", []))
    return {"versions": [impl["version"] for impl in impls], "facts": facts, "digest": digest}


def _read(file: Path) -> list[Outline]:
    try:
        stored = json.loads(file.read_bytes())
        return [
            Outline(digest=one["digest"], versions=one["versions"], facts=one["facts"])
            for one in stored
        ]
    except (OSError, ValueError, TypeError, KeyError):
        return []


def _write(file: Path, outlines: dict[str, Outline]) -> None:
    write_whole(file, json.dumps(list(outlines.values()), separators=(",", ":")).encode() + b"\n")


if __name__ == "__main__":
    _write(paths.SHIPPED_RESULTS / _OUTLINES, _outlines())

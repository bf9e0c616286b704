"""Finds one cell's saved evidence."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from compare.core import results
from compare.core.faults.catalog import scenarios_of
from compare.core.system import paths
from compare.lab.check.rows import CHECK, REPLICAS, SWEEP, MatrixRun
from compare.shared.errors import InputError

_KINDS = (CHECK, SWEEP, REPLICAS)


def find_cell(
    impl: str, wanted: Mapping[str, str | None], source: Path | None, engine: str | None = None
) -> MatrixRun:
    """From `source`, else the user's latest check, else the shipped one. None matches anything."""
    folders: tuple[Path, ...] = (paths.results_dir(), paths.SHIPPED_RESULTS)
    below = results.engine_folder(engine)
    if _has_a_newer_trial(impl, below):
        folders = (results.trials_dir(), *folders)
    documents = (
        [results.load(source, *_KINDS)]
        if source
        else (results.latest(kind, f / below, [impl]) for f in folders for kind in _KINDS)
    )
    # A fault's name stands for the scenarios that lay it.
    names = [wanted["scenario"], *scenarios_of(wanted["scenario"] or "")]
    for saved in documents:
        rows = saved["results"] if saved and any(kind.holds(saved) for kind in _KINDS) else []
        rows = [
            row | {"scenario": row.get("name", row["scenario"])} for row in rows
        ]  # A point's own.
        rows = [row for row in rows if row["scenario"] in names and row["impl"] == impl]
        for row in sorted(rows, key=lambda row: (names.index(row["scenario"]), row["wire"])):
            if all(value in (None, row[key]) for key, value in wanted.items() if key != "scenario"):
                if not row["evidence"] and row["verdict"] == "pass":
                    raise InputError(
                        "a point that passes keeps no evidence; sweep with --save, then give --from"
                    )
                return cast(MatrixRun, {**row, "saved": saved and saved["created"]})
    raise InputError(
        f"no saved evidence for {impl} {wanted['profile']} {wanted['scenario']}; "
        "run `compare check` with the same --impl and --scenario first"
    )


def _has_a_newer_trial(impl: str, below: Path) -> bool:
    trial, own = (
        folder / below / "check" / f"{impl}.json.gz"
        for folder in (results.trials_dir(), paths.results_dir())
    )
    return trial.exists() and (not own.exists() or trial.stat().st_mtime > own.stat().st_mtime)

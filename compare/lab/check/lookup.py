"""Finds one cell's saved evidence."""

from collections.abc import Mapping
from pathlib import Path

from compare.core import results
from compare.core.faults.catalog import scenarios_of
from compare.core.system import paths
from compare.lab.check.rows import CHECK, REPLICAS, SWEEP, MatrixRun, name_of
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
        _in_file(source)
        if source
        else (results.latest(kind, f / below, [impl]) for f in folders for kind in _KINDS)
    )
    # A fault's name stands for the scenarios that lay it.
    names = [wanted["scenario"], *scenarios_of(wanted["scenario"] or "")]
    others = {key: value for key, value in wanted.items() if key != "scenario" and value}
    for saved in filter(None, documents):
        rows: list[MatrixRun] = [
            {**row, "scenario": name, "saved": saved["created"]}
            for row in saved["results"]
            if (name := name_of(row)) in names and row["impl"] == impl
        ]
        for row in sorted(rows, key=lambda row: (names.index(row["scenario"]), row["wire"])):
            if all(row.get(key) == value for key, value in others.items()):
                if not row["evidence"] and row["verdict"] == "pass":
                    raise InputError(
                        "a point that passes keeps no evidence; sweep with --save, then give --from"
                    )
                return {**row, "evidence": list(row["evidence"])}
    raise InputError(
        f"no saved evidence for {impl} {wanted['profile']} {wanted['scenario']}; "
        "run `compare check` with the same --impl and --scenario first"
    )


def _in_file(source: Path) -> list[results.Document[MatrixRun]]:
    saved = results.load(source, *_KINDS)
    return [saved for kind in _KINDS if kind.holds(saved)]


def _has_a_newer_trial(impl: str, below: Path) -> bool:
    trial, own = (
        folder / below / "check" / f"{impl}.json.gz"
        for folder in (results.trials_dir(), paths.results_dir())
    )
    return trial.exists() and (not own.exists() or trial.stat().st_mtime > own.stat().st_mtime)

"""Saved results: one versioned JSON document, of the kind of command that made it.

A folder of results holds the latest of each kind, as `KIND/IMPL.json.gz`.
"""

import gzip
import json
import lzma
import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compare.evidence.events import Event
from compare.impls.folders import Impl
from compare.system import archives, paths
from compare.system.parallel import cores
from compare.system.safe_files import write_whole
from shared.errors import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter

SCHEMA = 1
MAX_BYTES = 1 << 30
Document = dict[str, Any]
Row = dict[str, Any]


def document(kind: str, impls: Iterable[Impl], **fields: Any) -> Document:
    return {
        "schema": SCHEMA,
        "kind": kind,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "cpu": _processor(),
            "cores": cores(),
            "python": platform.python_version(),
        },
        "impls": [impl.describe() for impl in impls],
        **fields,
    }


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor()


def dump_events(events: Sequence[Event]) -> list[dict[str, Any]]:
    """Times become seconds since the first event."""
    rows = [asdict(event) for event in events]
    for row in rows:
        for key in ("at", "ended", "first_text_at"):
            if row.get(key) is not None:
                row[key] = round(row[key] - events[0].at, 4)
    return rows


def load_events(rows: list[dict[str, Any]]) -> list[Event]:
    return _events_reader().validate_python(rows)


@cache
def _events_reader() -> "TypeAdapter[list[Event]]":
    from pydantic import TypeAdapter

    return TypeAdapter(list[Event])


def check_destination(path: Path | None) -> None:
    """Refuse now, not after the work is done."""
    if path and path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"cannot write in {path.parent}; choose another folder")


def save(path: Path, saved: Document) -> None:
    data = json.dumps(saved, separators=(",", ":")).encode()
    if path.suffix == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    elif path.suffix == ".xz":
        data = lzma.compress(data, preset=3)
    write_whole(path, data)


def load(path: Path) -> Document:
    if not path.is_file():
        raise InputError(f"no results file at {path}; make one with --save")
    try:
        with archives.open_unpacked(path) as file:
            data = file.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
        if data is None or len(data) > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB; save fewer results at a time")
        saved = json.loads(data)
    except (ValueError, OSError, RecursionError, *archives.DAMAGE) as error:
        raise InputError(f"{path} cannot be read ({error}); save the results again") from None
    if not isinstance(saved, dict) or not isinstance(saved.get("schema"), int):
        raise InputError(f"{path} is not a results file of compare; make one with --save")
    if saved["schema"] > SCHEMA:
        raise InputError(f"{path} was written by a newer release; upgrade compare")
    return saved


def remember(saved: Document, merge_on: Sequence[str] = ()) -> None:
    """Keep `saved["results"]` as the user's latest of its kind.

    With `merge_on`, a row replaces only the earlier row that has the same values in those fields.
    Without, the whole earlier result goes: figures that only compare within one run must not mix.
    """
    folder = paths.results_dir() / saved["kind"]
    kept = {folder / f"{impl['name']}.json.gz": impl for impl in saved["impls"]}
    for file, impl in kept.items():
        rows = [row for row in saved["results"] if row["impl"] == impl["name"]]
        if merge_on:
            merged = _earlier_rows(file, impl) + rows
            rows = list({tuple(row.get(key) for key in merge_on): row for row in merged}.values())
        save(file, {**saved, "impls": [impl], "results": rows})
    if not merge_on:
        for file in set(folder.glob("*.json.gz")) - set(kept):
            file.unlink()


def _earlier_rows(file: Path, impl: dict[str, Any]) -> list[dict[str, Any]]:
    earlier = load(file) if file.exists() else None
    return earlier["results"] if earlier and earlier["impls"] == [impl] else []


def latest(kind: str, folder: Path, names: Sequence[str] | None = None) -> Document | None:
    """One document from a folder of results: all its impls, or those named."""
    files = sorted((folder / kind).glob("*.json.gz"))
    parts = [load(f) for f in files if names is None or f.name.removesuffix(".json.gz") in names]
    if not parts:
        return None
    return {
        **max(parts, key=lambda part: part["created"]),
        "impls": [impl for part in parts for impl in part["impls"]],
        "results": [row for part in parts for row in part["results"]],
    }

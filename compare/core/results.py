"""Saved results: one versioned JSON document, of the kind of command that made it.

The package that makes a kind of result declares its `Kind` and the type of its rows. That one type
serves the writer, the check on reading and every reader.

A folder of results holds the latest of each kind, as `KIND/IMPL.json.gz`. Results on other
releases than the locked ones (`--with`) are kept apart, in the same way under `trials/`, and those
on an engine (`--durable`) under `engines/ENGINE/`. Those with another payment service
(`--payments`) are under `payments/KIND/`. There, and only there, a matrix has its evidence packed.
"""

import gzip
import itertools
import json
import lzma
import os
import platform
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    NotRequired,
    Protocol,
    TypeGuard,
    TypeVar,
    cast,
)

from typing_extensions import TypedDict  # Pydantic checks only this one before Python 3.12.

from compare.core.evidence import packing
from compare.core.evidence.events import Event, SavedEvent
from compare.core.processes.parallel import cores
from compare.core.system import archives, paths
from compare.core.system.files import is_stream, write_whole
from compare.core.system.terminal import warn
from compare.shared.errors import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

SCHEMA = 1
PACKED_SCHEMA = 2
"""The same document with its evidence packed. It is schema 1 again once it is read."""
MAX_BYTES = 1 << 30
R = TypeVar("R")


class Machine(TypedDict):
    system: str
    cpu: str
    cores: int
    python: str


class Release(TypedDict):
    """An impl, and the release of its framework that it ran on."""

    name: str
    framework: str
    version: str
    own_loop: bool


class SkippedImpl(TypedDict):
    """An impl that did not run."""

    impl: str
    lacks: str
    why: NotRequired[str]


class Header(TypedDict):
    """What every document starts with."""

    schema: int
    kind: str
    created: str
    machine: Machine
    impls: list[Release]
    on_trial: NotRequired[list[str]]
    """The impls that did not run on their own locks."""
    durable: NotRequired[str | None]
    """The engine, in a result that was made on one."""
    payments: NotRequired[str]
    """The payment service, unless it is the idempotent one."""
    interrupted: NotRequired[bool]
    """Ctrl-C left some runs out."""


class Document(Header, Generic[R]):
    """A kind with more fields extends `Header`: pydantic does not fill in an inherited `R`."""

    model: NotRequired[str]
    results: list[R]
    skipped: NotRequired[list[SkippedImpl]]


class _Results(Header):
    results: list[Any]


class _Unknown(Header):
    results: list[dict[str, object]]


class _PackedRow(TypedDict):
    evidence: packing.StoredRun


class _Packed(TypedDict):
    evidence: packing.StoredPack
    results: list[_PackedRow]


class _Printed(TypedDict, total=False):
    """What `--json` prints names no kind, and `compare diff` reads that too."""

    runs: list[dict[str, object]]
    results: list[dict[str, object]]


H = TypeVar("H", bound=Header)
D = TypeVar("D", bound=_Results)


@dataclass(frozen=True)
class Kind(Generic[H]):
    """Documents are plain dicts, so a field that `shape` does not name is kept as it was stored."""

    name: str
    shape: type[H]
    is_packed: bool = False
    """In a folder of results."""

    def holds(self, saved: Mapping[str, object]) -> TypeGuard[H]:
        return saved.get("kind") == self.name


class DescribedImpl(Protocol):
    """What a header needs of an impl."""

    @property
    def name(self) -> str: ...

    @property
    def is_on_trial(self) -> bool: ...

    def describe(self) -> Release: ...


def header(kind: Kind[Any], impls: Iterable[DescribedImpl]) -> Header:
    impls = list(impls)
    made = Header(
        schema=SCHEMA,
        kind=kind.name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        machine=Machine(
            system=f"{platform.system()} {platform.machine()}",
            cpu=_processor(),
            cores=cores(),
            python=platform.python_version(),
        ),
        impls=[impl.describe() for impl in impls],
    )
    if on_trial := [impl.name for impl in impls if impl.is_on_trial]:
        made["on_trial"] = on_trial
    return made


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor()


def dump_events(events: Sequence[Event]) -> list[SavedEvent]:
    """Times become seconds since the first event."""
    rows = [asdict(event) for event in events]
    for row in rows:
        for key in ("at", "ended", "first_text_at"):
            if row.get(key) is not None:
                row[key] = round(row[key] - events[0].at, 4)
    return rows


def load_events(rows: Sequence[SavedEvent]) -> list[Event]:
    from pydantic import ValidationError

    try:
        return cast(list[Event], _adapter(list[Event]).validate_python(list(rows)))
    except ValidationError as error:
        raise packing.damaged(f"event {first_fault(error)}") from None


@cache
def _adapter(shape: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def first_fault(error: "ValidationError") -> str:
    fault = error.errors()[0]
    problem = "is missing" if fault["type"] == "missing" else "has a wrong value"
    return f"`{'.'.join(map(str, fault['loc']))}` {problem}"


def check_destination(path: Path | None) -> None:
    """Refuse now, not after the work is done."""
    if path and path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path and is_stream(path):
        if not os.access(path, os.W_OK):
            raise InputError(f"cannot write to {path}; choose another file")
    elif path:
        folder = Path(os.path.realpath(path)).parent
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise InputError(f"cannot write in {folder}; choose another folder")


def save(path: Path, saved: Mapping[str, object]) -> None:
    data = json.dumps(saved, separators=(",", ":"), default=list).encode() + b"\n"
    if path.suffix == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    elif path.suffix == ".xz":
        data = lzma.compress(data, preset=3)
    write_whole(path, data)


def load(path: Path, *kinds: Kind[Any]) -> Mapping[str, object]:
    """Any document. One of these `kinds` is checked in full, and `Kind.holds` then tells which."""
    from pydantic import ValidationError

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
    if saved["schema"] > PACKED_SCHEMA:
        raise InputError(f"{path} was written by a newer release; upgrade compare")
    other = _Unknown if "results" in saved else Header
    shape: Any = next((kind.shape for kind in kinds if kind.holds(saved)), other)
    try:
        runs = _take_evidence(saved) if saved["schema"] == PACKED_SCHEMA else []
        _adapter(shape if "kind" in saved else _Printed).validate_python(saved, strict=True)
    except (ValueError, IndexError) as error:
        fault = first_fault(error) if isinstance(error, ValidationError) else f"evidence: {error}"
        raise InputError(f"{path} is damaged ({fault}); save the results again") from None
    for place, run in enumerate(runs):
        saved["results"][place]["evidence"] = run
    return saved


def _take_evidence(saved: dict[str, Any]) -> list[packing.Packed]:
    """Leaves a document of schema 1 with no evidence, to be checked like any other."""
    _adapter(_Packed).validate_python(saved, strict=True)
    pack = packing.Pack(saved.pop("evidence"))
    runs = [packing.Packed(pack, row["evidence"]) for row in saved["results"]]
    saved.update(schema=SCHEMA, results=[row | {"evidence": []} for row in saved["results"]])
    return runs


def _packed(saved: Mapping[str, Any]) -> dict[str, Any]:
    pack, runs = packing.pack(row["evidence"] for row in saved["results"])
    rows = [row | {"evidence": run.stored} for row, run in zip(saved["results"], runs, strict=True)]
    return {**saved, "schema": PACKED_SCHEMA, "results": rows, "evidence": pack.stored}


def remember(kind: Kind[D], saved: D, merge_on: Sequence[str] = ()) -> None:
    """Keep `saved["results"]` as the user's latest of its kind. A failure is only a warning.

    With `merge_on`, a row replaces only the earlier row that has the same values in those fields.
    Without, the whole earlier result goes: figures that only compare within one run must not mix.
    Impls on trial go to `trials_dir` instead, and so does a whole result that they are part of.
    """
    head: Header = saved
    on_trial = head.get("on_trial", [])
    apart = [i for i in saved["impls"] if i["name"] in on_trial or (on_trial and not merge_on)]
    own = [impl for impl in saved["impls"] if impl not in apart]
    below = engine_folder(head.get("durable")) / payments_folder(head.get("payments"))
    try:
        if apart:
            _keep(kind, trials_dir() / below, {**saved, "impls": apart}, ())
        if own:
            locked = {key: value for key, value in saved.items() if key != "on_trial"}
            _keep(kind, paths.results_dir() / below, locked | {"impls": own}, merge_on)
    except OSError as error:
        warn(f"this result is not kept as your latest ({error}); set COMPARE_RESULTS to a folder")


def engine_folder(engine: str | None) -> Path:
    """Where, within a folder of results, those that were made on this engine are."""
    return Path("engines", engine) if engine else Path()


def payments_folder(payments: str | None) -> Path:
    """Where, within a folder of results, those that were made with this `--payments` are."""
    return Path("payments", payments) if payments else Path()


def trials_dir() -> Path:
    """A folder of results that holds the last `--with` trial of each kind."""
    return paths.results_dir() / "trials"


def _keep(kind: Kind[D], results: Path, saved: Mapping[str, Any], merge_on: Sequence[str]) -> None:
    folder = results / kind.name
    kept = {folder / f"{impl['name']}.json.gz": impl for impl in saved["impls"]}
    for file, impl in kept.items():
        rows = [row for row in saved["results"] if row["impl"] == impl["name"]]
        earlier = _load_or_set_aside(kind, file)
        if merge_on:
            merged = (earlier["results"] if earlier and earlier["impls"] == [impl] else []) + rows
            rows = list({tuple(row.get(key) for key in merge_on): row for row in merged}.values())
        its = {**saved, "impls": [impl], "results": rows}
        save(file, _packed(its) if kind.is_packed else its)
    if not merge_on:
        for file in set(folder.glob("*.json.gz")) - set(kept):
            if _load_or_set_aside(kind, file):
                file.unlink()


def _load_or_set_aside(kind: Kind[D], file: Path) -> D | None:
    try:
        return _load_kept(kind, file) if file.exists() else None
    except InputError as error:
        names = (file.with_name(f"{file.name}.unread-{number}") for number in itertools.count(1))
        aside = file.rename(next(name for name in names if not name.exists()))
        warn(f"{_cause(error)}; it is set aside as {aside.name}")
        return None


def _load_kept(kind: Kind[D], file: Path) -> D:
    if not kind.holds(saved := load(file, kind)):
        raise InputError(f"{file} is no result of `{kind.name}`; move it elsewhere")
    return saved


def _cause(error: InputError) -> str:
    return str(error).rpartition("; ")[0]


def latest(
    kind: Kind[D],
    folder: Path,
    names: Sequence[str] | None = None,
    each: Callable[[D], D] = lambda saved: saved,
) -> D | None:
    """One document from a folder of results: all its impls, or those named.

    `each` is applied to every impl's file before they are joined.
    A file that cannot be read is left out, with a warning.
    """
    parts = []
    for file in sorted((folder / kind.name).glob("*.json.gz")):
        try:
            if names is None or file.name.removesuffix(".json.gz") in names:
                parts.append(each(_load_kept(kind, file)))
        except InputError as error:
            warn(f"{_cause(error)}; it is left out until you run that command again")
    if not parts:
        return None
    joined = {
        "impls": [impl for part in parts for impl in part["impls"]],
        "results": [row for part in parts for row in part["results"]],
    }
    return cast(D, {**max(parts, key=lambda part: part["created"]), **joined})

"""The gate: verdicts that a team has accepted, kept beside a recording, and faults it requires."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from compare.core.evidence.runs import is_surprise
from compare.core.faults.catalog import FAULTS
from compare.core.results import first_fault
from compare.core.system.files import write_whole
from compare.shared.errors import InputError
from compare.testing.rows import NotTried, RecordingRun
from compare.testing.saved import PROGRAM

ENDING = ".expected"
"""No recording ends so."""
_MAX_BYTES = 8 << 20


class _Kept(BaseModel):
    model_config = ConfigDict(extra="forbid")

    verdict: Literal["pass", "fail", "unverified", "not_applicable"]
    code: str = ""
    effects: int | None = None

    @classmethod
    def of(cls, run: RecordingRun) -> "_Kept":
        """A failure that does other harm than before is a change too."""
        if run["verdict"] in ("pass", "not_applicable"):
            return cls(verdict=run["verdict"])
        code = run.get("code", "")
        effects = run["effects"] if "effect" in run["facts"] else None
        return cls.model_validate({"verdict": run["verdict"], "code": code, "effects": effects})

    def __str__(self) -> str:
        more = "" if self.effects is None else f", effects: {self.effects}"
        return f"{self.code}{more}"


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    conversations: dict[int, dict[str, dict[str, _Kept]]]
    """By number, subject and run."""


class Expected:
    """Of one conversation of a recording."""

    def __init__(self, recording: Path, conversation: int) -> None:
        self.path, self._number = recording.with_name(recording.name + ENDING), conversation
        self._read()  # A damaged file is refused before anything runs.

    def update(self, runs: Sequence[RecordingRun], *, is_whole: bool) -> bool:
        """Keeps nothing if no fault could be tried, since that gate would let everything by."""
        if any(not run["fault"] and run["verdict"] in ("fail", "error") for run in runs):
            return False
        file = self._read()
        kept = file.conversations.setdefault(self._number, {})
        for subject in dict.fromkeys(map(_subject, runs)):
            earlier = kept.get(subject, {})
            kept[subject] = {
                label: one for label, one in earlier.items() if not (is_whole and _is_swept(label))
            }
        for run in (run for run in runs if run["verdict"] != "error"):
            kept[_subject(run)][run["label"]] = _Kept.of(run)
        write_whole(
            self.path, f"{file.model_dump_json(indent=2, exclude_defaults=True)}\n".encode()
        )
        return True

    def hold(self, runs: Sequence[RecordingRun], *, is_whole: bool) -> Iterator[NotTried]:
        """Gives each run its `expected`, and yields the changes that a verdict does not show."""
        subjects = self._read().conversations.get(self._number, {})
        for run in runs:
            if kept := subjects.get(_subject(run), {}).get(run["label"]):
                run["expected"] = kept.verdict
                if not is_surprise(run) and (now := _Kept.of(run)) != kept:
                    why = (
                        f"It went wrong in another way ({now}) than {self.path.name} has ({kept})."
                    )
                    yield NotTried(fault=run["label"], why=why)
        for subject in dict.fromkeys(map(_subject, runs)) if is_whole else ():
            tried = {_fault(run["label"]) for run in runs if _subject(run) == subject}
            earlier = (_fault(label) for label in subjects.get(subject, ()) if _is_swept(label))
            for fault in (fault for fault in dict.fromkeys(earlier) if fault not in tried):
                why = f"{self.path.name} has a verdict for it, and it was not tried."
                yield NotTried(fault=fault, why=why)

    def _read(self) -> _File:
        if not self.path.exists():
            return _File(format=1, conversations={})
        remedy = "delete it, and run again with --update-expected"
        if self.path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{self.path} is over the limit of 8 MB; {remedy}")
        try:
            return _File.model_validate_json(self.path.read_text("utf-8-sig", errors="replace"))
        except ValidationError as error:
            first = error.errors()[0]
            if first["loc"] == ("format",) and first["type"] != "missing":
                raise InputError(f"{self.path} is not of format 1; upgrade compare") from None
            cause = first_fault(error) if first["loc"] else first["msg"]
            raise InputError(f"{self.path} is damaged ({cause}); {remedy}") from None


def _subject(run: RecordingRun) -> str:
    return PROGRAM if run["impl"] == PROGRAM else f"{run['impl']} {run['profile']}"


def _fault(label: str) -> str:
    return label.partition("@")[0]


def _is_swept(label: str) -> bool:
    fault = FAULTS.get(_fault(label).partition(":")[0])
    return bool(fault and fault.in_sweep)

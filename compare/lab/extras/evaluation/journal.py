"""Trials are appended to a file as they end, so that the same command never pays twice."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from compare.core.evidence.messages import JsonObject
from compare.core.system.files import exclusive, short_digest
from compare.lab.extras.evaluation.pricing import CallTokens
from compare.lab.extras.evaluation.rows import Grade
from compare.shared.errors import InputError

_FRESH = b'{"format":1,"fresh":true}'


class Trial(BaseModel):
    format: Literal[1] = 1
    impl: str
    code: str
    """Digests of the impl's files and of the task: once either changes, it is run again."""
    task: str
    number: int
    verdict: Grade
    reason: str = ""
    mistake: str | None = None
    """The planted mistake that the stand-in made."""
    calls: list[CallTokens]
    latency_ms: float
    turns: list[JsonObject] = []
    """The conversation, unless it passed."""
    unread: int = 0
    """How many of the calls were answered without token counts that could be read."""

    @property
    def uncounted(self) -> int:
        # A journal from before `unread` shows it only as a pass that took no tokens.
        free = self.verdict == "pass" and not any(map(any, self.calls))
        return len(self.calls) if free else self.unread


def digest(pieces: Iterable[str | bytes]) -> str:
    return short_digest(b"".join((p.encode() if isinstance(p, str) else p) + b"\0" for p in pieces))


def digest_of_code(folder: Path) -> str:
    files = sorted([*folder.glob("*.py"), *folder.glob("requirements.lock")])
    return digest(file.read_bytes() for file in files)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.trials: list[Trial] = []
        for line in path.read_bytes().splitlines() if path.exists() else []:
            if line == _FRESH:
                self.trials = []
            # A line that a kill cut short is a trial to run again.
            with contextlib.suppress(ValueError):
                self.trials.append(Trial.model_validate(json.loads(line)))

    def start_afresh(self) -> None:
        """Earlier trials were paid for, so they stay in the file."""
        self.trials = []
        self._append(_FRESH)

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        # Not pydantic's writer: it refuses the lone surrogates that a model can send.
        self._append(json.dumps(trial.model_dump()).encode())

    def _append(self, line: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(b"\n" + line)
            file.flush()
            os.fsync(file.fileno())


@contextlib.contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    running = InputError("this evaluation is already running; wait for it to end")
    with exclusive(path, refusal=running):
        yield Journal(path)

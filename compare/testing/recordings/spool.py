"""Holds the recordings on disk, so that every impl reads them one at a time."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from compare.shared.errors import InputError
from compare.testing.recordings.files import read_file
from compare.testing.recordings.recording import Recording, Skipped

_MOST_FAILURES = 1000
"""A file that begins with this many unusable records is taken for something else."""


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self.skipped: list[Skipped] = []
        self.quirks: Counter[str] = Counter()
        """In how many conversations each was found."""
        self._file = file
        self._offsets: list[int] = []

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Recording]:
        for offset in self._offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)  # Only this process has ever written to the file.

    def fill(self, path: Path, label: str, limit: int | None) -> None:
        kept, skipped = 0, []
        with closing(read_file(path, label)) as conversations:
            for found in conversations:
                if isinstance(found, Skipped):
                    skipped.append(found)
                    if not kept and len(skipped) == _MOST_FAILURES:
                        break
                    continue
                self._offsets.append(self._file.tell())
                pickle.dump(found, self._file)
                self.quirks.update(found.quirks)
                if (kept := kept + 1) == limit:
                    break
        if not kept:
            why = skipped[0].reason if skipped else "it is empty"
            remedy = "" if "; " in why else "; see docs/recordings.md"
            raise InputError(f"{path} has no conversation that can be replayed: {why}{remedy}")
        self.skipped += skipped


@contextmanager
def spooled(paths: Sequence[Path], limit: int | None = None) -> Iterator[Spool]:
    """Read every file now, so that bad input is refused before any impl starts."""
    paths = list(dict.fromkeys(paths))
    names = Counter(path.name for path in paths)
    with tempfile.TemporaryFile() as file:
        spool = Spool(file)
        for path in paths:
            spool.fill(path, path.name if names[path.name] == 1 else str(path), limit)
        yield spool

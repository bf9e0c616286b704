"""Starts a new Python process for an impl, apart from the user's settings and folders."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from compare.core.processes.forking import MAX_LINE
from compare.core.system import paths
from compare.lab.impls import environments
from compare.lab.impls.folders import Impl

# Nothing else is passed on: no keys, no proxies, no framework settings of the user's.
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH")
_MAX_LOG = 10_000_000
FOLDERS = ("home", "cwd", "tmp")
"""A worker's own, in its scratch folder."""


@dataclass(frozen=True)
class Launch:
    impl: Impl
    layers: tuple[str, ...]
    python: Path
    log: Path

    async def spawn(
        self, scratch: Path, settings: dict[str, str], control: int | None = None
    ) -> asyncio.subprocess.Process:
        """With `control`, a socket, the process gets that in place of pipes."""
        home, cwd, tmp = make_folders(scratch)
        with self.open_log() as log:
            return await asyncio.create_subprocess_exec(
                *(str(self.python), *environments.python_flags()),
                *(str(paths.SHARED / "worker" / "boot.py"), str(self.impl.folder), *self.layers),
                stdin=asyncio.subprocess.PIPE if control is None else control,
                stdout=asyncio.subprocess.PIPE if control is None else log,
                stderr=log,
                cwd=cwd,
                env=inherited() | settings | {"HOME": str(home), "TMPDIR": str(tmp)},
                start_new_session=True,
                limit=MAX_LINE,
            )

    def open_log(self) -> BinaryIO:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        too_long = self.log.exists() and self.log.stat().st_size > _MAX_LOG
        return self.log.open("wb") if too_long else self.log.open("ab")


def inherited() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}


def make_folders(scratch: Path) -> list[Path]:
    folders = [scratch / name for name in FOLDERS]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    return folders

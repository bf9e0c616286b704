"""Lets `uv run` fetch a program's packages before the program is cut off from the network."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

from compare.core.processes.family import Family
from compare.testing.programs.commands import BLANK, Command

OFFLINE = {"UV_OFFLINE": "1", "npm_config_update_notifier": "false"}
"""So that launchers use what they have, and do not ask for what is newer."""
_TAKE_A_VALUE = (
    *("--with", "-w", "--with-editable", "--with-requirements", "--extra", "--group"),
    *("--only-group", "--no-group", "--package", "--project", "--directory", "--env-file"),
    *("--python", "-p", "--index", "--default-index", "--cache-dir", "--config-file"),
)
_SAY_WHAT_FOLLOWS = ("-m", "--module", "-s", "--script", "--")
_PATIENCE_S = 900
_fetched: set[tuple[Path | None, tuple[str, ...]]] = set()


async def fetch_packages(command: Command, folder: Path | None) -> None:
    """None of the program runs. If this fails, the run itself will say why."""
    for words in _steps(command.words, folder or Path.cwd()):
        if (folder, words) not in _fetched:
            family = Family(folder)
            try:
                child = await family.start(command.flag, words, os.environ)
                await child.ends_within(_PATIENCE_S)
            finally:
                await family.close()
            _fetched.add((folder, words))


def _steps(words: Sequence[str], folder: Path) -> list[tuple[str, ...]]:
    starts = (at for at in range(len(words) - 2) if Path(words[at]).name == "uv")
    if (start := next((at for at in starts if words[at + 1] == "run"), None)) is None:
        return []
    uv, rest = words[start], list(words[start + 2 :])
    options: list[str] = []
    while rest and (rest[0].startswith("-") or (options and options[-1] in _TAKE_A_VALUE)):
        options.append(rest.pop(0))
    options = [option for option in options if option not in _SAY_WHAT_FOLLOWS]
    if not rest or BLANK.search(" ".join(options)):
        return []
    run = (uv, "run", *options, "python", "-c", "")
    with contextlib.suppress(OSError, ValueError):
        if b"# /// script" in (folder / rest[0]).read_bytes():
            sync = (uv, "sync", "--script", rest[0])
            return [sync, (uv, "run", "--no-project", *run[2:])] if options else [sync]
    return [run]

"""Keeps a second command, or a kill, from spoiling a file."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def exclusive(name: Path, *, refusal: Exception | None = None) -> Iterator[int]:
    """Hold a lock beside `name`, and yield its descriptor.

    If another command holds it, wait for that one, or raise `refusal` if there is one.
    """
    name.parent.mkdir(parents=True, exist_ok=True)
    with name.with_suffix(".busy").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (fcntl.LOCK_NB if refusal else 0))
        except BlockingIOError as busy:
            raise refusal or busy from None
        yield file.fileno()


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(path)

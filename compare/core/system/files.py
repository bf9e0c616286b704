"""Locks and whole writes, so that no second command or kill spoils a file, and short digests."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import stat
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


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or this command's own output: to write to, never replace."""
    try:
        found = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return not stat.S_ISREG(found.st_mode) or _own_output(path) is not None


def _own_output(path: Path) -> int | None:
    return next((fd for fd in (1, 2) if os.path.samestat(path.stat(), os.fstat(fd))), None)


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old content or the new, never a part. A link stays a link."""
    if is_stream(path):
        # Opening /dev/stdout anew would start again at the top of a file that it is sent to.
        descriptor = _own_output(path)
        with open(descriptor or path, "wb", closefd=not descriptor) as stream:
            stream.write(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]

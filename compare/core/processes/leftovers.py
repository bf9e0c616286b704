"""Leaves no process and no folder behind, even if the runner is killed or its terminal closed.

A shell waits on a pipe that only the runner holds. If the pipe closes while the shell is still
alive, the runner has died, and the shell runs this file as a script to clear up.
"""

import atexit
import contextlib
import errno
import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

MARK = "COMPARE_RUN"
"""A process is ours if this variable, or its HOME, is a path in the scratch folder."""
_WAIT = 'trap "" HUP INT TERM; groups=$(cat); echo "$groups" | "$0" -P "$1" "$2"'
_GRACE_S = 2
_SUBSTITUTE = "compare-substitute"


def scratch() -> Path:
    """Make temporary folders in this one."""
    return _watched()[0]


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=scratch()))


@contextlib.contextmanager
def set_aside(place: Path) -> Iterator[None]:
    """Link `place` to an empty folder meanwhile. Undoing that deletes only the link, so is safe.

    Raises FileExistsError if something was set aside before, and has been replaced since.
    """
    _put_back(place)  # After a power cut, which ends the watcher too.
    if os.path.lexists(kept := _kept(place)):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(kept))
    note = Path(tempfile.mkdtemp(prefix="run-", dir=scratch()))
    (note / _SUBSTITUTE).mkdir()
    (note / f"{_SUBSTITUTE}-for").symlink_to(place.absolute())
    try:
        with contextlib.suppress(FileNotFoundError):
            place.rename(kept)
        place.symlink_to(note / _SUBSTITUTE)
        yield
    finally:
        _put_back(place)
        shutil.rmtree(note, ignore_errors=True)


def _kept(place: Path) -> Path:
    return place.with_name(f"{place.name}.kept")


def _put_back(place: Path, within: Path = Path("/")) -> None:
    """A link that leads outside `within` is another runner's, and stays."""
    target = place.readlink() if place.is_symlink() else Path()
    if target.name == _SUBSTITUTE and target.is_relative_to(within):
        place.unlink()
    if not os.path.lexists(place):
        with contextlib.suppress(FileNotFoundError):
            _kept(place).rename(place)


def kill_group(group: int, number: int = signal.SIGKILL) -> bool:
    """False if the group is empty."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def watch_group(group: int) -> None:
    _tell(group)


def forget_group(group: int) -> None:
    """Its number is free again, and may become a stranger's."""
    _tell(-group)


def _tell(number: int) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(_watched()[1], b"%d\n" % number)


@functools.cache
def _watched() -> tuple[Path, int]:
    folder = Path(tempfile.mkdtemp(prefix="compare-")).resolve()
    theirs, ours = os.pipe()
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _WAIT, sys.executable, __file__, folder],
        stdin=theirs,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    os.close(theirs)

    @atexit.register
    def leave() -> None:
        with contextlib.suppress(OSError):
            if any(folder.glob("run-*")):  # The end of a run was cut short, by a second Ctrl-C.
                return
            shutil.rmtree(folder)
            os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()

    return folder, ours


def _clear_up(folder: Path, told: list[int]) -> None:
    import psutil

    for group, last in {abs(number): number for number in told}.items():
        if last > 0:
            kill_group(group)
    ours = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            variables = process.environ()
            if any(Path(variables.get(name, "")).is_relative_to(folder) for name in (MARK, "HOME")):
                process.terminate()
                ours.append(process)
    for process in psutil.wait_procs(ours, timeout=_GRACE_S)[1]:
        with contextlib.suppress(psutil.Error):
            process.kill()
    for note in folder.glob(f"run-*/{_SUBSTITUTE}"):
        with contextlib.suppress(OSError):
            _put_back(note.with_name(f"{_SUBSTITUTE}-for").readlink(), folder)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _clear_up(Path(sys.argv[1]), [int(word) for word in sys.stdin.read().split()])

"""Finds what an import has left in a process that a forked copy would lack, or would share."""

import contextlib
import os
import signal
import threading
from pathlib import Path

_STATELESS = ("/dev/null", "/dev/urandom", "/dev/random")


class Baseline:
    """The process as it is now, to compare with later."""

    def __init__(self) -> None:
        self._threads, self._files = _threads(), _open_files()

    def hazard(self) -> str | None:
        """Why a fork would now be unsafe, if it would."""
        started = _threads().keys() - self._threads.keys()
        if named := [t.name for t in threading.enumerate() if t.native_id in started]:
            return f"it starts a thread ({named[0]})"
        if started:
            return f"it starts a native thread ({_threads().get(min(started))})"
        for number, target in _open_files().items():
            if self._files.get(number) != target and target not in _STATELESS:
                return f"it keeps {target} open"
        if signal.getitimer(signal.ITIMER_REAL)[0]:
            return "it sets a timer"
        return None


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _threads() -> dict[int, str]:
    names = {}
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):  # It has just ended.
            names[int(task.name)] = (task / "comm").read_text().strip()
    return names


def _open_files() -> dict[str, str]:
    targets = {}
    for link in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(OSError):  # The listing's own descriptor.
            targets[link.name] = str(link.readlink())
    return targets

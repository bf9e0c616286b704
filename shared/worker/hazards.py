"""Finds what an import has left in a process that a forked copy would lack, or would share."""

import contextlib
import json
import os
import select
import signal
import threading
from collections import Counter
from pathlib import Path

_PATIENCE_S = 10
_DISPENSABLE = ("jemalloc_bg_thd",)
"""jemalloc provides for a fork, and does this thread's work in line after one."""
_STATELESS = ("/dev/null", "/dev/urandom", "/dev/random")


class Baseline:
    """The process as it is now, to compare with later."""

    def __init__(self) -> None:
        self._threads, self._files = _threads(), _open_files()

    def hazard(self) -> str | None:
        """Why a fork would now be unsafe, if it would."""
        for number, target in _open_files().items():
            if self._files.get(number) != target and target not in _STATELESS:
                return f"it keeps {target} open"
        if signal.getitimer(signal.ITIMER_REAL)[0]:
            return "it sets a timer"
        if _threads().keys() - self._threads.keys():
            if lost := self._lost_in_a_fork():
                return f"it starts a thread ({', '.join(sorted(lost))})"
            self._threads = _threads()
        return None

    def _lost_in_a_fork(self) -> Counter[str]:
        """Try one, since a library may provide for it.

        OpenBLAS ends its threads before a fork, and OpenTelemetry starts its own again after.
        """
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            try:
                os.write(writing, json.dumps(list(_threads().values())).encode())
            finally:
                os._exit(0)
        os.close(writing)
        answered = select.select([reading], [], [], _PATIENCE_S)[0]
        restarted = json.loads((answered and os.read(reading, 1 << 16)) or b"[]")
        os.close(reading)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        ours = Counter(name for id_, name in _threads().items() if id_ not in self._threads)
        return ours - Counter(restarted)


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
    names = {id_: name for id_, name in names.items() if name not in _DISPENSABLE}
    return names | {t.native_id: t.name for t in threading.enumerate() if t.native_id in names}


def _open_files() -> dict[str, str]:
    targets = {}
    for link in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(OSError):  # The listing's own descriptor.
            targets[link.name] = str(link.readlink())
    return targets

"""All the processes of one run of a program, with those that have left their parents."""

import asyncio
import contextlib
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path

import psutil

from compare.core.processes.children import Child, Spawn
from compare.core.processes.leftovers import MARK
from compare.core.processes.watchdog import is_working

_MOST_DYING_TICKS = 2000


class Family:
    def __init__(self, folder: Path | None, mark: str = "", starter: Executor | None = None):
        """Its processes carry `mark` in a variable, and are started on `starter`'s thread."""
        self._folder, self._mark, self.starter = folder, mark, starter
        self.children: list[Child] = []
        self._seen = set(psutil.pids())
        self._members: dict[int, psutil.Process] = {}

    async def start(
        self,
        flag: str,
        words: Sequence[str],
        env: Mapping[str, str],
        typed: str | None = "",
        spawn: Spawn | None = None,
    ) -> Child:
        """With `spawn`, that starts the process, and not on `starter`'s thread."""
        given = (flag, words, {**env, MARK: self._mark} if self._mark else env, self._folder, typed)
        # Not awaited: a cancellation in between would lose the process.
        if spawn:
            child = Child(*given, spawn)
        else:
            child = self.starter.submit(Child, *given).result() if self.starter else Child(*given)
        with contextlib.suppress(psutil.Error):
            self._members[child.pid] = psutil.Process(child.pid)
        child.watch(asyncio.get_running_loop())
        self.children.append(child)
        return child

    def living(self) -> list[psutil.Process]:
        """Looks only at processes that are new since the last look, so it is cheap to ask often."""
        present = set(psutil.pids())
        for pid in sorted(present - self._seen - self._members.keys()):
            with contextlib.suppress(psutil.Error, OSError):
                if self._is_ours(process := psutil.Process(pid)):
                    self._members[pid] = process
        self._seen = present
        self._members = {
            pid: process
            for pid, process in self._members.items()
            if pid in present and self._lives(process)
        }
        return list(self._members.values())

    def is_gone(self) -> bool:
        return not self.living()

    def is_busy(self) -> bool:
        """Whether any thread is computing, or waits for a core or the disk."""
        for process in self.living():
            with contextlib.suppress(psutil.Error, OSError):
                is_running = not psutil.LINUX and process.status() == psutil.STATUS_RUNNING
                if is_running or is_working(process.pid):
                    return True
        return False

    def threads(self) -> int:
        total = 0
        for process in self.living():
            with contextlib.suppress(psutil.Error):
                total += process.num_threads()
        return total

    def listens(self) -> bool:
        for process in self.living():
            with contextlib.suppress(psutil.Error):
                for socket in process.net_connections("all"):
                    if socket.status == psutil.CONN_LISTEN or (
                        socket.laddr and isinstance(socket.laddr, str)
                    ):
                        return True
        return False

    def kill(self) -> None:
        # The groups go first, so that the program takes no further step while we look for strays.
        for child in self.children:
            child.kill()
        self._kill_strays()

    async def end(self) -> None:
        """Returns when their ports and locks are free."""
        self.kill()
        for child in self.children:
            await child.ends_within(None)
        for _ in range(_MOST_DYING_TICKS):
            if not self._kill_strays():
                break
            await asyncio.sleep(0.005)

    async def close(self) -> None:
        try:
            await self.end()
        finally:
            for child in self.children:
                child.close()

    def _kill_strays(self) -> bool:
        for process in (living := self.living()):
            with contextlib.suppress(psutil.Error):
                process.kill()
        return bool(living)

    def _is_ours(self, process: psutil.Process) -> bool:
        if not self._mark:
            return False
        return (
            process.ppid() in self._members
            or os.getsid(process.pid) in self._sessions()
            or process.environ().get(MARK) == self._mark
        )

    def _sessions(self) -> set[int]:
        return {child.pid for child in self.children if child.may_have_kin}

    def _lives(self, process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error, ChildProcessError):
            # A zombie's other threads may still hold its files.
            if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                return True
            if all(process.pid != child.pid for child in self.children):
                os.waitpid(process.pid, os.WNOHANG)  # The runner may have adopted it.
        return False

"""A warm parent: imports an impl once, then forks a worker for each request. It runs no turn."""

import asyncio
import contextlib
import functools
import gc
import os
import random
import tempfile
from pathlib import Path
from typing import Any

from . import service
from .forks import Forks, kill_group
from .hazards import Baseline, has_children
from .monitor import Monitor
from .pipe import Pipe
from .warmup import Observer, Warmup


class ForkServer(Forks):
    def __init__(self, folder: Path, layers: list[str]) -> None:
        super().__init__()
        self._folder, self._layers = folder, layers
        self._notices: list[tuple[str, str]] = []
        self._randoms: list[random.Random] = []
        # A path that a framework keeps from its import goes through this descriptor, which each
        # child points at its own folders.
        self._scratch = str(Path.cwd().parent)
        self._scratch_fd = os.open(self._scratch, os.O_RDONLY)
        self._alias = f"/proc/self/fd/{self._scratch_fd}"
        _replace_in_environment(self._scratch, self._alias)
        self._monitor = Monitor(lambda what, detail: self._notices.append((what, detail)))

    def run(self) -> None:
        """Returns only in a child, which then exits as any program does."""
        baseline = Baseline()
        with self._ending_with_the_runner():
            agent_class, loaded = service.load(self._folder, self._layers)
        hazard = "it starts a process" if has_children() else baseline.hazard()
        self._send(**loaded, hazard=hazard)
        if agent_class is None or hazard:
            self._end()
        request = self._serve(functools.partial(self._warm, Warmup(lambda: len(self._notices))))
        os.setpgid(0, 0)
        pipe = self._become_worker(request["scratch"])
        observer = Observer(self._folder, pipe, models=request["watch_models"])
        if request["layers"] != self._layers:
            agent_class, loaded = service.load(self._folder, request["layers"])
        pipe.send(**loaded)
        if agent_class:
            asyncio.run(service.Service(pipe, self._monitor, agent_class, observer.report).serve())

    def _warm(self, warmup: Warmup, plan: dict[str, Any]) -> str | None:
        spoiler = warmup.follow(plan)
        self._randoms += [o for o in gc.get_objects() if type(o) is random.Random]
        return spoiler

    def _forked(self, pid: int) -> None:
        with contextlib.suppress(OSError):  # Both set it, so it is set before any kill.
            os.setpgid(pid, pid)

    def _ended(self, pid: int) -> None:
        kill_group(pid)

    def _become_worker(self, scratch: str) -> Pipe:
        own = os.open(scratch, os.O_RDONLY)
        os.dup2(own, self._scratch_fd, inheritable=False)
        os.close(own)
        _replace_in_environment(self._alias, scratch)
        if (cwd := str(Path.cwd())).startswith(self._scratch):
            os.chdir(cwd.replace(self._scratch, scratch))
        tempfile.tempdir = None
        for generator in self._randoms:  # Python seeds only the global one again.
            generator.seed()
        pipe = Pipe()

        def report(what: str, detail: str) -> None:
            pipe.send(notice=what, detail=detail.replace(self._alias, scratch))

        for what, detail in self._notices:
            report(what, detail.replace(self._scratch, scratch))
        self._monitor.report_to(report)
        return pipe


def _replace_in_environment(old: str, new: str) -> None:
    os.environ.update({k: v.replace(old, new) for k, v in os.environ.items() if old in v})

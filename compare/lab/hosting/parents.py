"""A pool of warm parents: processes that have imported an impl, and fork its workers.

A plan remembers what an impl's workers load on their first turn, so that a parent can do it ahead.
"""

import asyncio
import contextlib
import json
import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from compare.core.processes.forking import ForkedProcess, ParentGone, WarmParent
from compare.core.processes.leftovers import new_folder
from compare.core.system import paths
from compare.core.system.files import short_digest, write_whole
from compare.lab.hosting.launch import FOLDERS, Launch, inherited
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import OPTION_LAYERS

_PLAN_VERSION = 2
_MAX_UNFIT = 8
"""Finding a module unfit costs a new parent. After this many, none is loaded ahead."""

_ONE_CERTIFICATE = paths.SHARED / "worker" / "nobody.crt"
_WATCH_MODELS_EVERY = 8
"""Looking through the models costs a child some milliseconds, so after the first few, few do."""


class _Names:
    """Lists of names that only grow, in a file of the cache that several commands may add to."""

    def __init__(self, *key: object) -> None:
        name = short_digest(repr((_PLAN_VERSION, *key)).encode())
        self._file = paths.cache_dir() / "warmup" / f"{name}.json"
        self._lists: dict[str, dict[str, None]] = {}
        self._read()

    def of(self, kind: str) -> list[str]:
        return list(self._lists.get(kind, ()))

    def add(self, more: dict[str, list[str]]) -> bool:
        """Whether any was new."""
        if all(name in self._lists.get(kind, ()) for kind in more for name in more[kind]):
            return False
        self._read()
        self._merge(more)
        with contextlib.suppress(OSError):
            write_whole(self._file, json.dumps({k: self.of(k) for k in self._lists}).encode())
        return True

    def _read(self) -> None:
        with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):  # Only a cache.
            self._merge(json.loads(self._file.read_bytes()))

    def _merge(self, more: dict[str, list[str]]) -> None:
        for kind, names in more.items():
            self._lists.setdefault(kind, {}).update(dict.fromkeys(map(str, names)))


class WarmupPlan:
    def __init__(self, launch: Launch) -> None:
        self._seen = _Names(launch.impl.name, str(launch.python), launch.layers)
        self._ruled_out = _Names(launch.impl.name, str(launch.python))
        self.revision = 0

    def add(self, seen: dict[str, list[str]]) -> None:
        self.revision += self._seen.add(seen)

    def rule_out(self, module: str) -> None:
        """With the modules below it."""
        self._ruled_out.add({"modules": [module]})

    def steps(self) -> dict[str, list[str]]:
        unfit = tuple(f"{module}." for module in self._ruled_out.of("modules"))
        modules = self._seen.of("modules") if len(unfit) < _MAX_UNFIT else []
        return {
            "modules": [name for name in modules if not f"{name}.".startswith(unfit)],
            "models": self._seen.of("models"),
            "variables": self._seen.of("variables"),
        }


class LoadFailed(Exception):
    """The parent could not import the impl, so no worker could."""


class ImplParent(WarmParent):
    def __init__(self, launch: Launch, on_idle: Callable[[], None]) -> None:
        super().__init__(on_idle)
        self.launch, self.plan = launch, WarmupPlan(launch)
        self.scratch = new_folder()
        self.load_error = ""
        self.hazard = ""
        """Why no worker may be forked from it, if none may."""
        self._followed = -1
        self._forks = 0

    async def load(self, settings: dict[str, str]) -> None:
        """Sets `load_error` or `hazard` if it cannot serve."""
        settings = settings | {"COMPARE_PARENT": "1"}
        try:
            loaded = await self.start(lambda ours: self.launch.spawn(self.scratch, settings, ours))
            self.load_error, self.hazard = loaded.get("error", ""), loaded["hazard"] or ""
        except ParentGone as gone:
            self.load_error = str(gone)

    async def warm_up(self) -> bool:
        """Catch up with the plan. False if that has spoilt it; the plan then avoids the cause."""
        if self._followed == self.plan.revision:
            return True
        self._followed, file = self.plan.revision, self.scratch / "warmup.json"
        file.write_text(json.dumps(self.plan.steps()))
        if spoiler := await self.ask("warm", file=str(file)):
            self.plan.rule_out(spoiler)
        return not spoiler

    async def fork_worker(self, scratch: Path, layers: Sequence[str]) -> ForkedProcess:
        """`layers` are its own, and any more that the child is to import."""
        if not (scratch / "home").exists():  # A worker starts with what the import wrote.
            for name in FOLDERS:
                shutil.copytree(self.scratch / name, scratch / name, symlinks=True)
        watch = self._forks < _WATCH_MODELS_EVERY or self._forks % _WATCH_MODELS_EVERY == 0
        self._forks += 1
        with self.launch.open_log() as log:
            return await self.fork(log, scratch=str(scratch), layers=layers, watch_models=watch)

    def note_write(self, path: str) -> None:
        if Path(path).is_relative_to(self.scratch):
            self.hazard = "its workers write to a folder whose path the import kept"

    def log_hazard(self) -> None:
        if self.hazard:
            with self.launch.open_log() as log:
                log.write(f"compare: this impl is not forked, because {self.hazard}\n".encode())

    async def close(self) -> None:
        await super().close()
        shutil.rmtree(self.scratch, ignore_errors=True)


class WarmParents:
    """Use as `async with`, and give it to each `Worker` that may be forked."""

    def __init__(self) -> None:
        # On macOS, system libraries start threads of their own and abort in a forked child.
        self._enabled = sys.platform == "linux" and os.environ.get("COMPARE_FORK") != "0"
        self._current: dict[Hashable, tuple[Hashable, ImplParent]] = {}
        """Each with the state of the source that it imported."""
        self._retired: list[ImplParent] = []
        self._locks: dict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._closing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        parents = [*self._retired, *(parent for _, parent in self._current.values())]
        self._retired, self._current = [], {}
        await asyncio.gather(*(parent.close() for parent in parents), *self._closing)

    async def release(self, impl: Impl) -> None:
        """End the impl's idle parents. A later worker starts a new one."""
        for key, (_, parent) in list(self._current.items()):
            is_its = parent.launch.impl.folder == impl.folder
            if is_its and parent.idle and not self._locks[key].locked():
                self._retire(key)
        await asyncio.gather(*self._closing)

    async def fork(
        self, launch: Launch, scratch: Path, *, tls: bool
    ) -> tuple[ImplParent, ForkedProcess] | None:
        """None where a worker must be a fresh process. `tls` is whether it may need to speak it."""
        if not self._enabled or launch.impl.about.get("fork") is False:
            return None
        # Each HTTP client would read some 150 certificates, to speak plain HTTP to loopback.
        settings = {} if tls else {"SSL_CERT_FILE": str(_ONE_CERTIFICATE)}
        # An option is one small file, which a child imports sooner than a new parent would start.
        layers = launch.layers
        launch = replace(launch, layers=tuple(name for name in layers if name not in OPTION_LAYERS))
        key = (launch.impl.folder, launch.layers, launch.python, tls, *inherited().items())
        async with self._locks[key]:
            while True:
                parent = await self._parent(key, launch, settings)
                if parent.load_error:
                    raise LoadFailed(parent.load_error)
                if parent.hazard:
                    return None
                try:
                    if await parent.warm_up():
                        return parent, await parent.fork_worker(scratch, layers)
                except ParentGone as gone:
                    parent.hazard = f"its parent was lost: {gone}"
                    parent.log_hazard()
                    return None
                except asyncio.CancelledError:
                    self._retire(key)  # Nobody will hear how its warm-up ended.
                    raise
                self._retire(key)

    async def _parent(self, key: Hashable, launch: Launch, settings: dict[str, str]) -> ImplParent:
        source = _source_state(launch.impl.folder)
        if key in self._current:
            imported, parent = self._current[key]
            if imported == source and (parent.alive or parent.hazard or parent.load_error):
                return parent
            self._retire(key)
        parent = ImplParent(launch, self._close_retired)
        try:
            await parent.load(settings)
        except BaseException:
            await parent.close()
            raise
        self._current[key] = source, parent
        parent.log_hazard()
        return parent

    def _retire(self, key: Hashable) -> None:
        """It forks no more, and ends when its last child has."""
        if key in self._current:
            self._retired.append(self._current.pop(key)[1])
        self._close_retired()

    def _close_retired(self) -> None:
        for parent in [parent for parent in self._retired if parent.idle]:
            self._retired.remove(parent)
            self._closing.add(task := asyncio.create_task(parent.close()))
            task.add_done_callback(self._closing.discard)


def _source_state(folder: Path) -> Hashable:
    """Changes when a file of the impl does, code or not: an import may read a prompt."""
    state = set()
    for at, folders, files in os.walk(folder):
        is_environment = "pyvenv.cfg" in files
        folders[:] = [f for f in folders if not (is_environment or f.startswith((".", "__py")))]
        for name in files:
            if (file := Path(at, name)).exists():
                stat = file.stat()
                state.add((at, name, stat.st_mtime_ns, stat.st_size))
    return frozenset(state)

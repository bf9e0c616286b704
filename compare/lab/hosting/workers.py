"""The runner's end of a worker: start it, ask it things, notice when it dies, end it."""

import asyncio
import itertools
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from compare.core.processes.forking import START_PATIENCE_S, ForkedProcess, death
from compare.core.processes.leftovers import kill_group, new_folder
from compare.core.processes.watchdog import Stalled, Watchdog
from compare.core.system import paths
from compare.lab.hosting.launch import Launch
from compare.lab.hosting.parents import ImplParent, LoadFailed, WarmParents
from compare.lab.impls import environments
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

_Process = asyncio.subprocess.Process | ForkedProcess


class WorkerError(Exception):
    """The impl raised, could not be loaded, or died."""


class Worker:
    """One impl with one stack of layers. It can be started again after a kill."""

    def __init__(
        self,
        impl: Impl,
        variant: Variant,
        *,
        short_lived: bool = False,
        parents: WarmParents | None = None,
    ) -> None:
        """A short-lived worker collects no garbage until its agent is built, so it starts sooner.

        With `parents`, each of its processes is forked from a warm one, where that is safe.
        """
        self.impl = impl
        self.layers = variant.layers(impl)
        self.log = paths.cache_dir() / "logs" / f"{impl.name}-{variant.profile}.log"
        self.scratch = new_folder()
        """Holds the worker's throwaway home, working and temporary folders."""
        self.import_ms = 0.0
        self.generation = 0
        """How many processes it has had."""
        self.on_text: dict[str, Callable[[str, str], None]] = {}
        self.blocked: list[str] = []
        self.written: list[str] = []
        self._unloadable = ""
        self._short_lived = short_lived
        self._parents = parents
        self._parent: ImplParent | None = None
        self._extras = variant.runs_on_extras(impl)
        self._secret = variant.checkpoints_url
        self._process: _Process | None = None
        self._reader: asyncio.Task[None] | None = None
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._ids = itertools.count(1)
        self._starting = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)

    @property
    def alive(self) -> bool:
        return self._reader is not None and not self._reader.done()

    @property
    def forked(self) -> bool:
        """Whether its latest process came from a warm parent."""
        return self._parent is not None

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    async def start(self) -> None:
        """Return once a process has imported the impl. Does nothing if one is running."""
        async with self._starting:
            if self.alive:
                return
            if self._unloadable:
                raise WorkerError(self._unloadable)
            try:
                python = await asyncio.to_thread(
                    environments.ensure, self.impl, extras=self._extras
                )
                self._process = await self._spawn(python)
            except (InputError, LoadFailed) as error:
                self._unloadable = str(error)
                raise WorkerError(self._unloadable) from None
            self.generation += 1
            ready = self._waiting[0] = asyncio.get_running_loop().create_future()
            self._reader = asyncio.create_task(self._read(self._process))
            try:
                self.import_ms = await Watchdog(self.pid, START_PATIENCE_S).wait(ready)
            except (WorkerError, Stalled) as error:
                await self.kill()
                hung = "the import hung: " if isinstance(error, Stalled) else ""
                self._unloadable = f"{hung}{error}"
                raise WorkerError(self._unloadable) from None

    def request(self, op: str, **fields: Any) -> tuple[int, "asyncio.Future[Any]"]:
        """Send a request. Returns its id, for `cancel`, and its result to come."""
        request_id, result = next(self._ids), asyncio.get_running_loop().create_future()
        if self.alive:
            self._waiting[request_id] = result
            self._send(id=request_id, op=op, **fields)
        else:
            result.set_exception(WorkerError("the worker is not running"))
        return request_id, result

    def cancel(self, request_id: int) -> None:
        self._send(op="cancel", id=request_id)

    async def quit(self, patience_s: float = 3) -> None:
        """Let the process exit as a program would, so that its exit handlers run."""
        if self.alive and self._reader:
            self._send(op="quit")
            await asyncio.wait([self._reader], timeout=patience_s)
        await self.kill()

    async def kill(self) -> None:
        """SIGKILL the process and any children."""
        if self.alive and self._reader:
            kill_group(self.pid)
            await asyncio.wait([self._reader])

    async def _spawn(self, python: Path) -> _Process:
        launch = Launch(self.impl, self.layers, python, self.log)
        # Only a database of threads may lie beyond loopback.
        tls = bool(self._secret)
        if self._parents and (forked := await self._parents.fork(launch, self.scratch, tls=tls)):
            self._parent, process = forked
            return process
        self._parent = None
        settings = {"COMPARE_SHORT_LIVED": "1"} if self._short_lived else {}
        return await launch.spawn(self.scratch, settings)

    def _send(self, **message: Any) -> None:
        assert self._process is not None and self._process.stdin is not None
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def _read(self, process: _Process) -> None:
        assert process.stdout is not None
        try:
            while (line := await process.stdout.readline()).endswith(b"\n"):
                self._receive(json.loads(line))
        finally:
            kill_group(self.pid)
            code = await process.wait()
            while self._waiting:
                _, result = self._waiting.popitem()
                if not result.done():
                    result.set_exception(WorkerError(death(code)))

    def _receive(self, message: dict[str, Any]) -> None:
        match message.get("notice"):
            case "text":
                if listener := self.on_text.get(message["session"]):
                    listener(message["thread"], message["detail"])
            case "connection":
                self.blocked.append(message["detail"])
            case "write":
                self.written.append(message["detail"])
                if self._parent:
                    self._parent.note_write(message["detail"])
            case "warmup":
                assert self._parent
                self._parent.plan.add(message["detail"])
            case _:
                result = self._waiting.pop(message["id"])
                if result.done():
                    return
                if "error" not in message:
                    result.set_result(message["result"])
                elif self._secret:
                    result.set_exception(WorkerError(message["error"].replace(self._secret, "URL")))
                else:
                    result.set_exception(WorkerError(message["error"]))

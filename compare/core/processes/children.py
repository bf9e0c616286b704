"""One process that was started from a user's command, and what it prints."""

import asyncio
import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import IO, Any, Protocol

from compare.core.processes import leftovers
from compare.shared.errors import InputError

# Node prints its stack and its version after the error. Python's may have any name, after a stack.
_EXCEPTION = re.compile(
    r"^Traceback \(most recent call last\):\r?\n(?: .*\n)+(\w.*)"
    r"|^[ \t|]*([\w.]*(?:Error|Exception)\b.*)",
    re.MULTILINE,
)
_KEPT_BYTES = 2_000_000
"""A streamed reply is many times as long as its text."""


class Process(Protocol):
    """As much of `subprocess.Popen` as a child needs."""

    pid: int
    stdin: IO[bytes] | None
    returncode: int | Any

    def wait(self) -> int: ...


Spawn = Callable[..., Process]
"""Called as `subprocess.Popen` is."""


class Child:
    """The leader of a session of its own. Build it on any thread, then `watch` it on the loop."""

    ended: asyncio.Future[float]
    """Gives the seconds that it lived."""

    def __init__(
        self,
        flag: str,
        words: Sequence[str],
        env: Mapping[str, str],
        folder: Path | None,
        typed: str | None,
        spawn: Spawn = subprocess.Popen,
    ) -> None:
        """`typed` is all of its standard input. With None, that stays open for `type`."""
        # Files and not pipes: a pipe stays open for as long as any grandchild lives.
        given, self._out, self._err = (tempfile.TemporaryFile() for _ in range(3))  # noqa: SIM115
        with given:
            given.write((typed or "").encode(errors="replace"))
            given.seek(0)
            try:
                self._process = spawn(
                    [Path(words[0]).expanduser() if words[0][:2] == "~/" else words[0], *words[1:]],
                    bufsize=0,
                    stdin=subprocess.PIPE if typed is None else given,
                    stdout=self._out,
                    stderr=self._err,
                    env=env,
                    cwd=folder,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                self._out.close()
                self._err.close()
                cause = getattr(error, "strerror", None) or error
                raise InputError(
                    f"{flag} cannot run {words[0]} ({cause}); check the command"
                ) from None
        self.pid = self._process.pid
        leftovers.watch_group(self.pid)
        self._began = perf_counter()
        self._has_group = True
        self.may_have_kin = True
        """False once its group is seen to be empty."""
        self.was_killed = False
        """True from the signal on. A large process takes a while to end after that."""

    def watch(self, loop: asyncio.AbstractEventLoop) -> None:
        self.ended = loop.create_future()

        def end() -> None:
            self.signal_group(0)
            self.ended.set_result(perf_counter() - self._began)

        def wait() -> None:
            self._process.wait()
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(end)

        threading.Thread(target=wait, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return not (self.was_killed or self.ended.done())

    async def ends_within(self, seconds: float | None) -> bool:
        return bool((await asyncio.wait([self.ended], timeout=seconds))[0])

    async def wait(self) -> int:
        await self.ends_within(None)
        return int(self._process.returncode)

    async def type(self, line: str) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # How it ended says more.
            await asyncio.to_thread(self._process.stdin.write, line.encode(errors="replace"))

    def output(self, since: int = 0) -> str:
        return _tail(self._out.fileno(), since)

    @property
    def output_bytes(self) -> int:
        return os.fstat(self._out.fileno()).st_size

    @property
    def printed_bytes(self) -> int:
        return self.output_bytes + os.fstat(self._err.fileno()).st_size

    def last_words(self, hide: Callable[[str], str]) -> str:
        return self.last_exception(hide) or hide(self._printed().split("\n")[-1].strip())[:300]

    def last_exception(self, hide: Callable[[str], str]) -> str:
        found = [named or traced for traced, named in _EXCEPTION.findall(self._printed())]
        return hide(found[-1].strip())[:300] if found else ""

    def _printed(self) -> str:
        return _tail(self._err.fileno()).strip() or self.output().strip()

    def failure(self, hide: Callable[[str], str]) -> str | None:
        """How it ended, with its last words, unless it ended well."""
        if not (code := self._process.returncode):
            return None
        if code == -signal.SIGKILL:
            return "SIGKILL"
        how = f"exit code {code}" if code > 0 else f"signal {-code}"
        return f"{how}: {said}" if (said := self.last_words(hide)) else how

    def kill(self) -> None:
        self.was_killed = True
        self.signal_group(signal.SIGKILL)
        self._forget_group()

    def close(self) -> None:
        for file in filter(None, (self._out, self._err, self._process.stdin)):
            file.close()

    def signal_group(self, number: int) -> None:
        if self._has_group and not leftovers.kill_group(self.pid, number):
            self.may_have_kin = False
            self._forget_group()

    def _forget_group(self) -> None:
        if self._has_group:
            self._has_group = False  # Its number may become a stranger's.
            leftovers.forget_group(self.pid)


def _tail(file: int, since: int = 0) -> str:
    size = os.fstat(file).st_size
    start = max(since, size - _KEPT_BYTES)
    return os.pread(file, max(0, size - start), start).decode(errors="replace")

"""Blocks connections to anything but the run's own services, and notes where files are written.

It rests on Python's audit events, so it observes frameworks; it is no sandbox for hostile code.
"""

import os
import sys
from collections.abc import Callable
from typing import Any

_LOOPBACK = ("127.0.0.1", "localhost")
_WRITING = os.O_WRONLY | os.O_RDWR


class Monitor:
    def __init__(self, report: Callable[[str, str], None]) -> None:
        self.ports: set[int] = set()
        self._report = report
        self._written: set[str] = set()
        self._ignored: tuple[str, ...] = (os.devnull, sys.pycache_prefix or os.devnull)
        checks: dict[str, Callable[..., None]] = {
            "socket.getaddrinfo": lambda host, port, *_: self._look_up(host, port),
            "socket.gethostbyname": lambda host: self._look_up(host, None),
            "socket.connect": self._connect,
            "socket.sendto": self._connect,
            "open": lambda path, _, flags: self._write(path) if flags & _WRITING else None,
            "os.mkdir": lambda path, *_: self._write(path),
            "os.rename": lambda _, path, *__: self._write(path),
            "sqlite3.connect": self._write,
        }

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks:
                checks[event](*arguments)

        sys.addaudithook(hook)

    def report_to(self, report: Callable[[str, str], None]) -> None:
        """For a forked worker: an audit hook cannot be replaced, so it keeps its parent's."""
        self._report = report
        self._written.clear()

    def expect_writes(self, folder: str) -> None:
        """Reporting each new file of an agent's own state would slow down only those that save."""
        self._ignored += (f"{folder}{os.sep}",)

    def _look_up(self, host: str | bytes | None, port: object) -> None:
        name = os.fsdecode(host) if host else "localhost"
        if name not in _LOOPBACK:
            self._block(f"{name}:{port}" if port else name)

    def _connect(self, _socket: object, address: object) -> None:
        if not isinstance(address, tuple):
            self._block(str(address))
        elif address[0] not in _LOOPBACK or address[1] not in self.ports:
            self._block(f"{address[0]}:{address[1]}")

    def _block(self, address: str) -> None:
        self._report("connection", address)
        raise PermissionError(f"compare blocked a connection to {address}")

    def _write(self, path: object) -> None:
        if not isinstance(path, str | bytes | os.PathLike):
            return
        name = os.path.abspath(os.fsdecode(path))  # noqa: PTH100 (no symlink look-ups in a hook)
        if name not in self._written and not name.startswith(self._ignored):
            self._written.add(name)
            self._report("write", name)

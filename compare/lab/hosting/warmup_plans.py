"""Remembers what an impl's workers load on their first turn, so that a parent can do it ahead."""

import contextlib
import json

from compare.core.system import paths
from compare.core.system.files import short_digest, write_whole
from compare.lab.hosting.launch import Launch

_VERSION = 2
_MAX_UNFIT = 8
"""Finding a module unfit costs a new parent. After this many, none is loaded ahead."""


class _Names:
    """Lists of names that only grow, in a file of the cache that several commands may add to."""

    def __init__(self, *key: object) -> None:
        name = short_digest(repr((_VERSION, *key)).encode())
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

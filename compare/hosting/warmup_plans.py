"""Remembers what an impl's workers load on their first turn, so that a parent can do it ahead."""

import contextlib
import json

from compare.hosting.launch import Launch
from compare.system import paths
from compare.system.digests import short_digest
from compare.system.safe_files import write_whole

_VERSION = 1
_KINDS = ("modules", "models", "variables", "unfit")
_MAX_UNFIT = 3
"""Finding a package unfit costs a new parent. After this many, no module is loaded ahead."""


class WarmupPlan:
    def __init__(self, launch: Launch) -> None:
        key = repr((_VERSION, launch.impl.name, str(launch.python), launch.layers))
        self._file = paths.cache_dir() / "warmup" / f"{short_digest(key.encode())}.json"
        self._names: dict[str, dict[str, None]] = {kind: {} for kind in _KINDS}
        self.revision = 0
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # It is only a cache.
            saved = json.loads(self._file.read_bytes())
            self._names = {kind: dict.fromkeys(map(str, saved[kind])) for kind in _KINDS}

    def add(self, seen: dict[str, list[str]]) -> None:
        if all(name in self._names[kind] for kind, names in seen.items() for name in names):
            return
        for kind, names in seen.items():
            self._names[kind] |= dict.fromkeys(names)
        self.revision += 1
        with contextlib.suppress(OSError):
            whole = {kind: list(names) for kind, names in self._names.items()}
            write_whole(self._file, json.dumps(whole).encode())

    def rule_out(self, module: str) -> None:
        """With its whole package, whose other modules are likely to import it."""
        self.add({"unfit": [_package(module)]})

    def steps(self) -> dict[str, list[str]]:
        unfit = self._names["unfit"]
        modules = self._names["modules"] if len(unfit) < _MAX_UNFIT else {}
        return {
            "modules": [name for name in modules if _package(name) not in unfit],
            "models": list(self._names["models"]),
            "variables": list(self._names["variables"]),
        }


def _package(module: str) -> str:
    return module.partition(".")[0]

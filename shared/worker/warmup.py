"""What frameworks put off until a first turn: a child observes it, and its parent does it ahead."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .hazards import Baseline
from .pipe import Pipe

_deferred: dict[str, Any] = {}
"""The pydantic models and type adapters that the parent holds with no schema yet, by name."""


class Observer:
    """Tells the runner which modules a worker imports, models it builds and variables it sets."""

    def __init__(self, folder: Path, pipe: Pipe, *, models: bool) -> None:
        self._folder, self._pipe = f"{folder}{os.sep}", pipe
        self._asked: list[str] = []
        self._environment = dict(os.environ)
        self._models = _deferred if models else {}
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        """Finds nothing. It keeps the order of imports, on which circular ones depend."""
        self._asked.append(name)

    def report(self) -> None:
        asked, self._asked = self._asked, []
        built = [name for name, model in self._models.items() if _is_built(model)]
        for name in built:
            del self._models[name]
        now, before = dict(os.environ), self._environment
        self._environment = now
        seen = {
            "modules": [name for name in asked if self._is_library(name)],
            "models": built,
            "variables": sorted({name for name, _ in now.items() ^ before.items()}),
        }
        if any(seen.values()):
            self._pipe.send(notice="warmup", detail=seen)

    def _is_library(self, name: str) -> bool:
        """The impl's own files may do anything on import, so they wait for their turn."""
        file = getattr(getattr(sys.modules.get(name), "__spec__", None), "origin", None)
        prefixes = (sys.prefix, sys.base_prefix)
        return isinstance(file, str) and file.startswith(prefixes) and self._folder not in file


class Warmup:
    def __init__(self, trespasses: Callable[[], int]) -> None:
        """`trespasses` counts what the monitor has reported."""
        self._trespasses = trespasses
        self._tried: set[str] = set()
        self._readers: dict[str, str] = {}
        """For each environment variable, the first module whose import read it."""

    def follow(self, plan: dict[str, list[str]]) -> str | None:
        """Returns the module, if any, whose import has left this process unlike a fresh one."""
        baseline, environment, trespasses = Baseline(), dict(os.environ), self._trespasses()
        for name in plan["modules"]:
            if name in sys.modules or name in self._tried:
                continue
            self._tried.add(name)
            # One that fails here is left to the child, which meets the failure as it would have.
            with noting_reads(self._readers, name), contextlib.suppress(Exception, SystemExit):
                importlib.import_module(name)
            hazard = baseline.hazard()
            if hazard or self._trespasses() > trespasses or os.environ != environment:
                why = hazard or "it writes, connects or sets a variable"
                print(f"compare: {name} is not loaded ahead, because {why}", file=sys.stderr)
                return name
        for variable in plan["variables"]:
            if variable in self._readers:  # The impl sets it first, and the import must see that.
                return self._readers[variable]
        build_models(plan["models"])
        return None


@contextlib.contextmanager
def noting_reads(readers: dict[str, str], module: str) -> Iterator[None]:
    """Notes `module` for each environment variable that is read for the first time."""
    plain = type(os.environ)

    def read(environment: Any, name: str) -> Any:
        readers.setdefault(name, module)
        return plain.__getitem__(environment, name)

    os.environ.__class__ = type(plain.__name__, (plain,), {"__getitem__": read})
    try:
        yield
    finally:
        os.environ.__class__ = plain


def built_models() -> list[str]:
    return [name for name, model in _models().items() if _is_built(model)]


def _models() -> dict[str, Any]:
    root = getattr(sys.modules.get("pydantic.main"), "BaseModel", None)
    models = {f"{m.__module__}:{m.__qualname__}": m for m in _subclasses(root)} if root else {}
    return models | _adapters()


def build_models(names: list[str]) -> None:
    """Provider SDKs and frameworks put off each schema until its first use."""
    models = _models()
    for model in (models[name] for name in names if name in models):
        with contextlib.suppress(Exception):
            rebuild = "model_rebuild" if isinstance(model, type) else "rebuild"
            getattr(model, rebuild)(raise_errors=False)
    _deferred.clear()
    _deferred.update({name: model for name, model in models.items() if not _is_built(model)})


def _is_built(model: Any) -> bool:
    flag = "__pydantic_complete__" if isinstance(model, type) else "pydantic_complete"
    return bool(getattr(model, flag, True))


def _adapters() -> dict[str, Any]:
    adapter = getattr(sys.modules.get("pydantic.type_adapter"), "TypeAdapter", None)
    return {
        f"{name}:{attribute}": value
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType  # Other kinds may import something when looked at.
        for attribute, value in vars(module).items()
        if type(value) is adapter
    }


def _subclasses(root: type) -> Iterator[Any]:
    direct: list[type] = type.__subclasses__(root)
    for subclass in direct:
        yield subclass
        yield from _subclasses(subclass)

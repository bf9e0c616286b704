"""Impls, found by scanning for folders and described by their `pyproject.toml`."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare import paths
from shared.errors import InputError
from shared.protocol import Wire


@dataclass(frozen=True, eq=False)
class Impl:
    name: str
    folder: Path
    project: dict[str, Any]
    """The `[project]` table."""
    about: dict[str, Any]
    """The `[tool.compare]` table."""
    locks: Path
    """The folder that holds its lock files."""

    @property
    def framework(self) -> str:
        return str(self.about.get("framework", self.name))

    @property
    def wires(self) -> list[Wire]:
        return list(self.about.get("wires", ["anthropic", "openai"]))

    @property
    def version(self) -> str:
        """The locked release of the framework's main package."""
        lock = self.lock()
        package = re.sub(r"[-_.]+", "-", str(self.about.get("package", ""))).lower()
        pins = lock.read_text(encoding="utf-8-sig") if lock.exists() else ""
        found = re.search(rf"^{re.escape(package)}==([^\s;]+)", pins, re.MULTILINE)
        return found[1] if found else "unknown"

    def lock(self, *, extras: bool = False) -> Path:
        has_extras = "extras" in self.project.get("optional-dependencies", {})
        return self.locks / ("extras.lock" if extras and has_extras else "requirements.lock")

    def has(self, layer: str) -> bool:
        return (self.folder / f"{layer}.py").is_file()

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "framework": self.framework,
            "version": self.version,
            "own_loop": bool(self.about.get("own-loop")),
        }


def load_impl(folder: Path) -> Impl:
    folder = folder.resolve()
    for needed in ("agent.py", "pyproject.toml"):
        if not (folder / needed).is_file():
            raise InputError(f"{folder} has no {needed}; start an impl with `compare new DIR`")
    file = folder / "pyproject.toml"
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{file} is not valid UTF-8 TOML: {error}; correct it") from None
    about = document.get("tool", {}).get("compare", {})
    return Impl(folder.name, folder, document.get("project", {}), about, folder)


def _bundled_folders() -> dict[str, Path]:
    return {file.parent.name: file.parent for file in sorted(paths.IMPLS.glob("*/pyproject.toml"))}


def select_impls(choices: Sequence[str] | None = None) -> list[Impl]:
    """Resolve `--impl` values: a name, `all` or a folder. None at all means `all`."""
    bundled = _bundled_folders()
    folders: list[Path] = []
    for choice in choices or ["all"]:
        if choice.lower() == "all":
            folders += [folder for folder in bundled.values() if (folder / "agent.py").exists()]
        elif choice.lower() in bundled:
            folders.append(bundled[choice.lower()])
        elif choice and Path(choice).expanduser().is_dir():
            folders.append(Path(choice).expanduser())
        else:
            raise InputError(
                f"no impl or folder {choice!r}; use all, {', '.join(bundled)} or a folder"
            )
    impls = [load_impl(folder) for folder in dict.fromkeys(f.resolve() for f in folders)]
    names = [impl.name for impl in impls]
    if twins := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two impls are named {twins[0]}; rename one folder")
    return impls

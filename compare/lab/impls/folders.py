"""Impls, found by scanning for folders and described by their `pyproject.toml`."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from compare.core.system import paths
from compare.shared.errors import InputError
from compare.shared.protocol import Wire

if TYPE_CHECKING:
    from compare.core.results import Release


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
        return self.pins().get(canonical(str(self.about.get("package", ""))), "unknown")

    @property
    def requires_python(self) -> str:
        return str(self.project.get("requires-python", ">=3.11"))

    @cached_property
    def is_bundled(self) -> bool:
        return self.folder.parent == paths.IMPLS.resolve()

    @property
    def is_on_trial(self) -> bool:
        """Whether it runs on other locks than its own, as with `--with`."""
        return self.locks != self.folder

    @property
    def patterns(self) -> list[str]:
        return sorted(f.stem.removeprefix("pattern_") for f in self.folder.glob("pattern_*.py"))

    @property
    def engines_in_agent(self) -> list[str]:
        """The values of `--durable` that `agent.py` fulfils as it is."""
        return list(self.about.get("durable", {}).get("in-agent", []))

    def why_no_engine(self, engine: str) -> str | None:
        why = self.about.get("durable", {}).get("why-not", {}).get(engine)
        return str(why) if why else None

    def open_race(self, store: str) -> str | None:
        """Why two replicas on that store can get in each other's way, if they are known to."""
        why = self.about.get("durable", {}).get("open-race", {}).get(store)
        return str(why) if why else None

    def layers_not_on(self, engine: str) -> list[str]:
        """The optional files that do not work on this engine."""
        return list(self.about.get("durable", {}).get("without", {}).get(engine, []))

    def requirements(self, *, extras: bool = False) -> list[str]:
        more = self.project.get("optional-dependencies", {}).get("extras", []) if extras else []
        return [*self.project.get("dependencies", []), *more]

    def pins(self) -> dict[str, str]:
        """The locked release of each package."""
        text = self.lock().read_text(encoding="utf-8-sig") if self.lock().exists() else ""
        return dict(re.findall(r"^([\w.-]+)==([^\s;]+)", text, re.MULTILINE))

    def lock(self, *, extras: bool = False) -> Path:
        has_extras = "extras" in self.project.get("optional-dependencies", {})
        return self.locks / ("extras.lock" if extras and has_extras else "requirements.lock")

    def has(self, layer: str) -> bool:
        return (self.folder / f"{layer}.py").is_file()

    def describe(self) -> "Release":
        return {
            "name": self.name,
            "framework": self.framework,
            "version": self.version,
            "own_loop": bool(self.about.get("own-loop")),
        }


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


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
    project, about = document.get("project", {}), document.get("tool", {}).get("compare", {})
    durable = about.get("durable", {})
    engines = durable if isinstance(durable, dict) else {}
    without = engines.get("without", {})
    listed = without if isinstance(without, dict) else {}
    for key, value, kind in (
        ("dependencies", project.get("dependencies", []), list),
        ("wires", about.get("wires", []), list),
        ("durability", about.get("durability", {}), dict),
        ("durable", durable, dict),
        ("durable.in-agent", engines.get("in-agent", []), list),
        ("durable.why-not", engines.get("why-not", {}), dict),
        ("durable.open-race", engines.get("open-race", {}), dict),
        ("durable.without", without, dict),
        *((f"durable.without.{engine}", layers, list) for engine, layers in listed.items()),
        ("unsupported", about.get("unsupported", {}), dict),
        ("fork", about.get("fork", True), bool),
        ("features", about.get("features", {}), dict),
    ):
        if not isinstance(value, kind):
            remedy = {list: "a list", dict: "a table", bool: "true or false"}[kind]
            raise InputError(f"{file}: `{key}` is wrong; make it {remedy}")
    impl = Impl(folder.name, folder, project, about, folder)
    if not impl.wires or any(wire not in get_args(Wire) for wire in impl.wires):
        raise InputError(f"{file}: `wires` is wrong; list some of {', '.join(get_args(Wire))}")
    return impl


def _bundled_folders() -> dict[str, Path]:
    return {file.parent.name: file.parent for file in sorted(paths.IMPLS.glob("*/pyproject.toml"))}


def select_impls(choices: Sequence[str] | None = None) -> list[Impl]:
    """Resolve `--impl` values: a name, `all` or a folder. None at all means `all`."""
    bundled = _bundled_folders()
    folders: list[Path] = []
    own = {Path(c).expanduser().resolve().name for c in choices or [] if _is_own(c, bundled)}
    for choice in choices or ["all"]:
        if choice.lower() == "all":
            # A framework may come to be bundled under the name that the user's folder has.
            folders += [folder for name, folder in bundled.items() if name not in own]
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


def _is_own(choice: str, bundled: dict[str, Path]) -> bool:
    """Whether it names an impl's folder other than a bundled one."""
    folder = Path(choice).expanduser().resolve()
    is_name = choice.lower() in ("all", *bundled)
    is_impl = (folder / "pyproject.toml").is_file()
    return not is_name and is_impl and folder.parent != paths.IMPLS.resolve()


def weight(impl: Impl) -> int:
    """The size of the lock, a fair guess at how long the impl takes to start."""
    return impl.lock().stat().st_size if impl.lock().exists() else 0

"""Lock files: universal, hashed requirements that name no download address."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compare.core.processes import leftovers
from compare.core.system import paths
from compare.core.system.files import exclusive, short_digest, write_whole
from compare.core.system.terminal import progress
from compare.lab.impls.folders import Impl, canonical
from compare.lab.impls.uv import interpreter, run_uv
from compare.shared.errors import InputError

_STAMP = "# Resolved by `compare lock` from requirements "
_PIN = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*==\s*(\d[\w.!+-]*)\s*")


def refresh(impl: Impl, *, extras: bool = False) -> None:
    """Resolve again if the dependencies changed. A lock with no stamp is the user's own."""
    for with_extras in (False, True) if extras else (False,):
        if _is_stale(impl, with_extras):
            progress(f"{impl.name}: resolving its dependencies")
            _resolve(impl, with_extras, upgrade=False)


def write_locks(impl: Impl, *, upgrade: bool = False) -> None:
    """Keeps the versions already locked, unless `upgrade`."""
    _resolve(impl, False, upgrade=upgrade)
    if impl.lock(extras=True) != impl.lock():
        _resolve(impl, True, upgrade=upgrade)


def copy_locks(impl: Impl, folder: Path) -> Impl:
    """The same impl, on its own copy of the locks."""
    folder.mkdir(parents=True, exist_ok=True)
    for lock in {impl.lock(), impl.lock(extras=True)}:
        if lock.exists() and not (folder / lock.name).exists():
            shutil.copyfile(lock, folder / lock.name)
    return replace(impl, locks=folder)


def on_releases(impls: Sequence[Impl], wanted: Sequence[str]) -> list[Impl]:
    """Apply `--with` to each impl that installs the package. Its own lock is left alone."""
    pins = {}
    for text in wanted:
        if not (pin := _PIN.fullmatch(text)):
            raise InputError(f"--with {text!r} is not a release; write it as PACKAGE==VERSION")
        pins[canonical(pin[1])] = pin[2]
    for impl in impls:
        refresh(impl)
    if unused := [name for name in pins if not any(name in impl.pins() for impl in impls)]:
        raise InputError(f"no chosen impl installs {unused[0]}; check the name given to --with")
    return [_pinned(i, {n: v for n, v in pins.items() if n in i.pins()}) for i in impls]


def _pinned(impl: Impl, pins: dict[str, str]) -> Impl:
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    if not pins:
        return impl
    requirements = [Requirement(text) for text in impl.requirements()]
    for requirement in requirements:
        if canonical(requirement.name) in pins:
            requirement.specifier = SpecifierSet()
    exact = [f"{name}=={version}" for name, version in sorted(pins.items())]
    folder = paths.cache_dir() / "locks" / _digest(impl.lock().read_text(), *exact)
    with exclusive(folder):
        moved = copy_locks(impl, folder)
    dependencies = [*map(str, requirements), *exact]
    moved = replace(moved, project=impl.project | {"dependencies": dependencies})
    if _first_line(moved.lock()) != _stamp(moved, False):
        _resolve(moved, False, upgrade=False)
    return moved


def _is_stale(impl: Impl, extras: bool) -> bool:
    line = _first_line(impl.lock(extras=extras))
    return line is None or (line.startswith(_STAMP) and line != _stamp(impl, extras))


def _first_line(lock: Path) -> str | None:
    if not lock.exists():
        return None
    with lock.open(encoding="utf-8-sig") as file:
        return file.readline().strip()


def _stamp(impl: Impl, extras: bool) -> str:
    return _STAMP + _digest(impl.requires_python, *impl.requirements(extras=extras))


def _digest(*texts: str) -> str:
    return short_digest("\n".join(texts).encode())


def _resolve(impl: Impl, extras: bool, *, upgrade: bool) -> None:
    lock = impl.lock(extras=extras)
    flags = ["--universal", "--generate-hashes", "--no-header", "--no-annotate"]
    flags += ["--python", interpreter(impl), *["--upgrade"] * upgrade]
    if oldest := re.search(r">=\s*(\d+\.\d+)", impl.requires_python):
        flags += ["--python-version", oldest[1]]
    if lock != impl.lock():
        flags += ["--constraint", str(impl.lock())]  # The options run on the same releases.
    with (
        exclusive(paths.cache_dir() / "locks" / _digest(str(lock))) as held,
        tempfile.TemporaryDirectory(dir=leftovers.scratch()) as scratch,
    ):
        draft = Path(scratch, lock.name)
        if lock.exists():
            shutil.copyfile(lock, draft)
        wanted = "\n".join(impl.requirements(extras=extras))
        run_uv(impl, held, "pip", "compile", "-", "-o", draft, *flags, stdin=wanted)
        write_whole(lock, f"{_stamp(impl, extras)}\n{draft.read_text()}".encode())

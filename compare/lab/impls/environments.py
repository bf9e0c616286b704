"""One environment an impl, built by uv from its lock on first use."""

import os
import shutil
from pathlib import Path

from compare.core.system import paths
from compare.core.system.files import exclusive, short_digest
from compare.core.system.terminal import progress
from compare.lab.impls import locks
from compare.lab.impls.folders import Impl
from compare.lab.impls.uv import interpreter, run_uv

_READY = "ready"
_PYTHON = "bin/python"


def location(impl: Impl, *, extras: bool = False) -> Path:
    """Named after the lock's content, so a changed lock gets a new environment."""
    lock = impl.lock(extras=extras)
    lines = lock.read_bytes().splitlines(keepends=True) if lock.exists() else [b"no lock yet"]
    content = b"".join(line for line in lines if not line.startswith(b"#"))
    return paths.cache_dir() / "envs" / short_digest(content + impl.requires_python.encode())


def is_built(folder: Path) -> bool:
    return (folder / _READY).exists() and (folder / _PYTHON).exists()


def ensure(impl: Impl, *, extras: bool = False) -> Path:
    """Return the environment's Python, building it first if need be."""
    locks.refresh(impl, extras=extras)
    folder = location(impl, extras=extras)
    if not is_built(folder):
        with exclusive(folder) as held:
            if not is_built(folder):
                _build(impl, impl.lock(extras=extras), folder, held)
    return folder / _PYTHON


def python_flags() -> list[str]:
    """Isolated from the user's settings, and with bytecode kept out of the source folders."""
    return ["-I", "-u", "-X", "utf8", "-X", f"pycache_prefix={_bytecode()}"]


def size_mb(folder: Path) -> float:
    sizes = (os.lstat(Path(at, name)).st_size for at, _, names in os.walk(folder) for name in names)
    return round(sum(sizes) / 1e6, 1)


def every_environment() -> list[Path]:
    """Those of older locks and of `--with` too."""
    return sorted(paths.cache_dir().glob("envs/" + "[0-9a-f]" * 16))


def remove(folder: Path) -> float:
    """Return the megabytes that it held."""
    with exclusive(folder):
        size = size_mb(folder)
        (folder / _READY).unlink(missing_ok=True)  # First: half a removal must not look built.
        for part in (folder, _bytecode() / folder.relative_to(folder.anchor)):
            shutil.rmtree(part, ignore_errors=True)
    return size


def _bytecode() -> Path:
    return paths.cache_dir() / "bytecode"


def _build(impl: Impl, lock: Path, folder: Path, held: int) -> None:
    progress(f"{impl.name}: building its environment from {lock.name} (first use only)")
    shutil.rmtree(folder, ignore_errors=True)  # What an interrupted build left.
    run_uv(impl, held, "venv", "--no-project", "--python", interpreter(impl), folder)
    run_uv(impl, held, "pip", "sync", "--allow-empty-requirements", "-p", folder / _PYTHON, lock)
    (folder / _READY).touch()
    progress(f"{impl.name}: environment ready")

"""One environment an impl, built by uv from its lock on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from compare import paths
from compare.impls import Impl
from compare.terminal import progress
from shared.errors import InputError

_READY = "ready"


def location(impl: Impl, *, extras: bool = False) -> Path:
    """Named after the lock's content, so a changed lock gets a new environment."""
    lock = impl.lock(extras=extras)
    if not lock.exists():
        raise InputError(f"{lock} is missing; write it with `compare lock --impl {impl.folder}`")
    digest = hashlib.sha256(lock.read_bytes() + _requires_python(impl).encode()).hexdigest()
    return paths.cache_dir() / "envs" / digest[:16]


def is_built(folder: Path) -> bool:
    return (folder / _READY).exists() and _python(folder).exists()


def ensure(impl: Impl, *, extras: bool = False) -> Path:
    """Return the environment's Python, building it first if need be."""
    folder = location(impl, extras=extras)
    if not is_built(folder):
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not is_built(folder):
                _build(impl, impl.lock(extras=extras), folder)
    return _python(folder)


def python_flags() -> list[str]:
    """Isolated from the user's settings, and with bytecode kept out of the source folders."""
    return ["-I", "-u", "-X", "utf8", "-X", f"pycache_prefix={paths.cache_dir() / 'bytecode'}"]


def size_mb(folder: Path) -> float:
    sizes = (os.lstat(Path(at, name)).st_size for at, _, names in os.walk(folder) for name in names)
    return round(sum(sizes) / 1e6, 1)


def write_locks(impl: Impl, *, upgrade: bool = False) -> None:
    """Resolve `pyproject.toml`, keeping the versions already locked unless `upgrade`."""
    for lock in dict.fromkeys([impl.lock(), impl.lock(extras=True)]):
        flags = ["--universal", "--generate-hashes", "--no-header", "--no-annotate"]
        if lock != impl.lock():
            # The options must run on the same releases as everything else.
            flags += ["--extra", "extras", "--constraint", str(impl.lock())]
        source = str(impl.folder / "pyproject.toml")
        _uv(impl, "pip", "compile", source, "-o", str(lock), *flags, *(["--upgrade"] * upgrade))


def _build(impl: Impl, lock: Path, folder: Path) -> None:
    progress(f"{impl.name}: building its environment from {lock.name} (first use only)")
    shutil.rmtree(folder, ignore_errors=True)  # What an interrupted build left.
    _uv(impl, "venv", "--no-project", "--python", _interpreter(impl), str(folder))
    _uv(impl, "pip", "sync", "--allow-empty-requirements", "-p", str(_python(folder)), str(lock))
    (folder / _READY).write_text(impl.name, encoding="utf-8")
    progress(f"{impl.name}: environment ready")


def _requires_python(impl: Impl) -> str:
    return str(impl.project.get("requires-python", ">=3.11"))


def _interpreter(impl: Impl) -> str:
    """The runner's own Python if the impl supports it; otherwise a range for uv to satisfy."""
    from packaging.specifiers import SpecifierSet

    supported = ".".join(map(str, sys.version_info[:3])) in SpecifierSet(_requires_python(impl))
    return sys.executable if supported else _requires_python(impl)


def _python(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _uv(impl: Impl, *arguments: str) -> None:
    from uv import find_uv_bin

    done = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = " ".join(done.stderr.translate(dict.fromkeys(map(ord, "×╰─▶├│"))).split())[:600]
        raise InputError(
            f"{impl.name}: could not install its dependencies ({cause}); "
            "check its pyproject.toml and your connection to the package index"
        )

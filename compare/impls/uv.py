"""Runs uv for an impl, under a lock from `exclusive`."""

import subprocess
import sys
from pathlib import Path

from compare.impls.folders import Impl
from compare.system.safe_files import exclusive
from shared.errors import InputError

__all__ = ["exclusive", "interpreter", "run_uv"]


def run_uv(impl: Impl, held: int, *arguments: str | Path, stdin: str = "") -> None:
    """uv inherits the lock, so one that outlives a killed command still keeps the next one out."""
    from uv import find_uv_bin

    done = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments],
        input=stdin,
        cwd=impl.folder,
        pass_fds=[held],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = " ".join(done.stderr.translate(dict.fromkeys(map(ord, "×╰─▶├│"))).split())[:600]
        raise InputError(
            f"{impl.name}: its dependencies cannot be installed ({cause}); "
            "check the versions asked for, and your connection to the package index"
        )


def interpreter(impl: Impl) -> str:
    """The runner's own Python if the impl supports it; otherwise a range for uv to satisfy."""
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        supported = ".".join(map(str, sys.version_info[:3])) in SpecifierSet(impl.requires_python)
    except InvalidSpecifier:
        raise InputError(
            f"{impl.name}: requires-python is no range; write it like >=3.11"
        ) from None
    return sys.executable if supported else impl.requires_python

"""Runs uv for an impl, under a lock from `exclusive`."""

import re
import subprocess
import sys
from pathlib import Path

from compare.core.system.terminal import heartbeat
from compare.lab.impls.folders import Impl
from compare.shared.errors import InputError

_MOST_CHARS = 600
# What uv prints, what it means, and the remedy. The first that matches is taken.
_CAUSES = (
    ("no space left|quota exceeded", "the disk is full", "free some space, or run `compare clean`"),
    (
        "no interpreter found|no download found|python-build-standalone|does not satisfy python"
        "|requires python",
        "it needs another Python",
        "install one that its requires-python and its dependencies allow",
    ),
    (
        "wheel for the current platform|no wheels with a matching|no usable wheels"
        "|incompatible with the current platform",
        "a package has no wheel for this platform or Python",
        "choose a release that has one with --with, or leave this impl out",
    ),
    ("hash mismatch", "a download is not the locked file", "run `uv cache clean`, and try again"),
    (
        "401 unauthorized|403 forbidden",
        "the package index refused access",
        "check the index and the credentials that uv is given",
    ),
    (
        "error sending request|dns error|connect error|timed out|network timeout"
        "|network (was|connectivity is) disabled|status server error",
        "the package index cannot be reached",
        "check your connection, and any proxy or index that uv is set to use",
    ),
    (
        "there is no version of|there are no versions of|was not found in the",
        "there is no such package or version",
        "check the name and the version asked for",
    ),
    ("no solution found", "the versions asked for conflict", "loosen or change one of them"),
    ("failed to build", "a package does not build", "choose a release of it that has a wheel"),
)


def run_uv(impl: Impl, held: int, *arguments: str | Path, stdin: str = "") -> None:
    """uv inherits the lock, so one that outlives a killed command still keeps the next one out."""
    from uv import find_uv_bin

    with heartbeat(lambda: f"{impl.name}: uv is still at work"):
        done = subprocess.run(
            [find_uv_bin(), "--quiet", "--color", "never", *arguments],
            input=stdin,
            cwd=impl.folder,
            pass_fds=[held],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode:
        told = done.stderr.strip() or f"uv ended with code {done.returncode}"
        raise InputError(f"{impl.name}: its dependencies cannot be installed{explain(told)}")


def explain(told: str) -> str:
    """The kind of failure, uv's own words for it, and the remedy."""
    words = " ".join(told.translate(dict.fromkeys(map(ord, "×╰─▶├│"))).split())
    cause, remedy = next(
        ((f": {c}", r) for signs, c, r in _CAUSES if re.search(signs, words, re.IGNORECASE)),
        ("", "correct what uv names, in pyproject.toml or in --with"),
    )
    if len(words) > _MOST_CHARS:  # uv gives the root of a chain of causes last.
        words = f"{words[: _MOST_CHARS // 3]} ... {words[-_MOST_CHARS * 2 // 3 :]}"
    return f"{cause} (uv: {words}); {remedy}"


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

"""Starts an impl of the user's own: the work of `compare new`."""

import shutil
from pathlib import Path

from compare.impls.folders import Impl
from shared.errors import InputError


def copy_impl(source: Impl, folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and (folder.is_file() or any(folder.iterdir()))):
        raise InputError(f"{folder} exists and is not an empty folder; choose a new name")
    if folder.resolve().is_relative_to(source.folder):
        raise InputError(f"{folder} is inside the impl that it would copy; choose another place")
    shutil.copytree(
        source.folder,
        folder,
        ignore=shutil.ignore_patterns("__pycache__", ".*"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    folder.chmod(folder.stat().st_mode | 0o700)  # An installed source may be read-only.

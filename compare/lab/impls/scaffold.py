"""Starts an impl or a script of the user's own: the work of `compare new`."""

import ast
import re
import shutil
from pathlib import Path

from compare.core.system import paths
from compare.lab.impls.folders import Impl
from compare.lab.impls.lessons import Lesson, lessons
from compare.shared.errors import InputError


def copy_impl(source: Impl, folder: Path) -> None:
    _require_unused(folder)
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


def standalone_script(impl: Impl) -> Path:
    """The flight change in the impl's framework, as one file that imports nothing of ours."""
    return lessons()[impl.name].script


def copy_standalone(source: Lesson, folder: Path) -> Path:
    """Copy the script and its recording, and return the new script."""
    _require_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for file in (source.script, paths.FLIGHT_RECORDING):
        shutil.copyfile(file, folder / file.name)
    return folder / source.script.name


def how_to_run(script: Path) -> str:
    """The commands in the script's header, which follow its first paragraph."""
    text = script.read_text(encoding="utf-8")
    if script.suffix == ".py":
        header = ast.get_docstring(ast.parse(text), clean=False) or ""
    else:
        header = re.sub(r"(?m)^// ?", "", text.partition("\nimport ")[0])
    return header.partition("\n\n")[2].strip()


def _require_unused(folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and (folder.is_file() or any(folder.iterdir()))):
        raise InputError(f"{folder} exists and is not an empty folder; choose a new name")

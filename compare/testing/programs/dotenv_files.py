"""The `.env` files that a program may load, and what they hold."""

import contextlib
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from dotenv import dotenv_values

_USUAL = (".env.development.local", ".env.local", ".env.development", ".env")
_NAME = re.compile(r"\.env(\..+)?|.+\.env")
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def settings(folder: Path, words: Iterable[str] = ()) -> list[tuple[str, str, bool]]:
    """Each name and value, and whether its file is one that loaders read unasked.

    Those that win come first. `words` are the program's commands.
    """
    named = [folder / word.rpartition("=")[2] for word in words]
    places = [folder]
    files = {path: True for path in named if _NAME.fullmatch(path.name)}
    for path in named:
        with contextlib.suppress(OSError, ValueError):
            # A loader looks beside the script, and a module is named as `app.main:server`.
            module = folder / path.name.partition(":")[0].replace(".", "/")
            scripts = [file for file in (path, Path(f"{module}.py")) if file.is_file()]
            places += [path] if path.is_dir() else [file.parent for file in scripts]
    around = dict.fromkeys(near for place in places for near in (place, *place.resolve().parents))
    files |= {place / name: True for place in around for name in _USUAL}
    for place in places:
        others = [*place.glob(".env.*"), *place.glob("*.env")]
        files |= {f: False for f in others if f not in files and f.suffix not in _TEMPLATES}
    return [(*pair, is_usual) for file, is_usual in files.items() for pair in _read(file)]


def _read(file: Path) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(OSError, ValueError):
        if file.is_file():
            text = io.StringIO(file.read_text(encoding="utf-8-sig", errors="replace"))
            for name, value in dotenv_values(stream=text).items():
                if value and "=" not in name and "\0" not in name + value:
                    yield name, value

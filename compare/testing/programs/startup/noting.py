"""Notes which libraries a program imports, for its warm parent. It runs in the user's interpreter.

The notes are written when the program exits, or on SIGURG if it is a server.
"""

import atexit
import importlib
import os
import signal
import sys
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

_STANDARD = f"{Path(os.__file__).parent}{os.sep}"
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_UNSETTLED = ("tempfile", "mimetypes")
"""They fill their own settings in when they are first used."""
_OURS = ("_compare", "sitecustomize", "__main__", "__mp_main__")


class Notes:
    def __init__(self, folder: str) -> None:
        self._file, self._pid = Path(folder, str(os.getpid())), os.getpid()
        self._command = {"words": list(sys.orig_argv), "arguments": len(sys.argv) - 1}
        self._environment, self._folder = dict(os.environ), Path.cwd()
        self._script = sys.argv[0]
        self._at_first = set(sys.modules)
        self._local = _installed_from_a_folder()
        self._asked: list[str] = []
        self._settings: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._configured: str | None = None
        """What the program has changed before an import, which may depend on that."""
        self._is_over = False

    def install(self) -> None:
        # A finder hears when an import begins, but not when it ends.
        machinery: Any = sys.modules["_frozen_importlib"]
        load = machinery._find_and_load

        def noted(name: str, *more: object) -> object:
            if self._is_over or name in sys.modules:
                return load(name, *more)
            importer = _importer(sys._getframe().f_back)
            is_direct = importer in sys.modules and not self._is_library(importer)
            if is_direct and (changed := self._changed()):
                self._configured, self._is_over = changed, True
            else:
                self._asked.append(name)
            try:
                return load(name, *more)
            finally:
                if is_direct and self._is_library(name):
                    self._remember_settings()

        # Under this name, warnings and tracebacks pass over it as they do over the machinery.
        noted.__code__ = noted.__code__.replace(co_filename=load.__code__.co_filename)
        self._remember_settings()
        machinery._find_and_load = noted
        self._file.with_suffix(".draft").touch()
        atexit.register(self.write)
        signal.signal(signal.SIGURG, self.write)

    def write(self, *_: object) -> None:
        if os.getpid() != self._pid:
            return
        self._is_over = True
        loaded = [name for name in list(sys.modules) if name not in self._at_first]
        own = [n for n in loaded if not self._is_library(n) and not n.startswith(_OURS)]
        libraries = {name: _file_of(name) for name in self._asked if self._is_library(name)}
        before, now = self._environment, dict(os.environ)
        notes = self._command | {
            "modules": libraries,
            "is_worth_it": any(map(_is_installed, libraries.values())),
            "own": own,
            "configured": self._configured,
            "hashing": next(
                filter(_hashes, [self._script, *map(_file_of, ["__main__", *own])]), None
            ),
            "models": importlib.import_module("_compare.warmup").built_models(),
            "memos": importlib.import_module("_compare.memos").noted(),
            # Only a digest, since the program may have read a secret into a variable.
            "variables": {name: digest(now.get(name)) for name, _ in now.items() ^ before.items()},
        }
        draft = self._file.with_suffix(".draft")
        draft.write_text(importlib.import_module("json").dumps(notes))
        draft.replace(self._file)

    def _is_library(self, name: str) -> bool:
        if name.startswith(_OURS) or name not in sys.modules:
            return False
        if file := _file_of(name):
            if _is_installed(file):
                return name.partition(".")[0].removesuffix(".py") not in self._local
            return file.startswith(_STANDARD)
        return all(map(_is_installed, _namespace(name).get("__path__", ())))

    def _remember_settings(self) -> None:
        names = [name for name in list(sys.modules) if name not in _UNSETTLED]
        spaces = [_namespace(name) for name in names if self._is_library(name)]
        self._settings = [(space, space.copy()) for space in (*spaces, sys.modules)]

    def _changed(self) -> str | None:
        for now, before in self._settings:
            for name, value in before.items():
                if now.get(name) is not value and not name.startswith("_") and name != "path":
                    return f"{before.get('__name__', 'the module')}.{name}"
        return "its folder" if Path.cwd() != self._folder else None


def digest(value: str | None) -> str:
    return str(importlib.import_module("hashlib").sha256(ascii(value).encode()).hexdigest())


def _namespace(name: str) -> dict[str, Any]:
    """Without a word to the module, which may be one that loads when it is looked at."""
    module = sys.modules.get(name)
    is_module = issubclass(type(module), ModuleType)
    return object.__getattribute__(module, "__dict__") if is_module else {}


def _file_of(name: str) -> str:
    return str(_namespace(name).get("__file__") or "")


def _is_installed(file: str) -> bool:
    return _INSTALLED[0] in file or _INSTALLED[1] in file


def _importer(frame: FrameType | None) -> str:
    while frame and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else "sys"


def _installed_from_a_folder() -> set[str]:
    """After `pip install .` the user's own packages lie among the libraries."""
    return {
        line.partition(",")[0].partition("/")[0].removesuffix(".py")
        for folder in sys.path
        for origin in Path(folder).glob("*.dist-info/direct_url.json")
        if b'"file:' in origin.read_bytes() and origin.with_name("RECORD").exists()
        for line in origin.with_name("RECORD").read_text(errors="replace").splitlines()
    }


def _hashes(file: str) -> bool:
    """`hash` of a string is new in each process, but not in each fork."""

    def calls_it(code: CodeType) -> bool:
        inner = (one for one in code.co_consts if isinstance(one, CodeType))
        return ("hash" in code.co_names and code.co_name != "__hash__") or any(map(calls_it, inner))

    try:
        source = Path(file).read_bytes()
        return b"hash(" in source and calls_it(compile(source, file, "exec"))
    except (OSError, SyntaxError, ValueError):
        return False


def main(folder: str) -> None:
    Notes(folder).install()

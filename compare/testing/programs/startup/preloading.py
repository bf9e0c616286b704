"""Imports a program's libraries ahead, and finds what would make a fork unlike a fresh start."""

import contextlib
import gc
import importlib
import os
import random
import sys
import tempfile
import threading
from collections.abc import Iterator
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compare.shared.worker import hazards, warmup
else:
    from . import hazards, warmup

from . import memos
from .noting import digest

_NETWORK = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
_RESEEDED = ("numpy.random", "multiprocessing")
"""They draw a seed as they load. A fork gives them a new one."""
_PRIVATE = (
    *("langchain.agents.middleware.", "langsmith._internal.", "openai.lib."),
    *("opentelemetry.", "banks."),
)
"""What they draw during an import is a marker or a cache's key, and never names a request."""
_RICH = "rich.style"
"""It uses `random` only to number a terminal's links. It loads first, so that others' use shows."""


class Preloader:
    def __init__(self) -> None:
        self.read: dict[str, str] = {}
        """The variables that imports have read."""
        self._trespass: str | None = None
        self._written: list[str] = []
        self._is_loading = False
        self._unseeded: list[random.Random] = []
        self._copies: list[tuple[dict[str, Any], str, str]] = []
        """Each global of a module that holds a variable as it is, with that variable's name."""

    def load(self, notes: dict[str, Any]) -> str | None:
        """Returns why a fork is unsafe, if it is."""
        tempfile.gettempdir()  # It tries the folder with a file.
        given, process, state = dict(os.environ), hazards.Baseline(), random.getstate()
        threads = threading.active_count()
        with self._watching():
            for name, file in sorted(notes["modules"].items(), key=lambda one: one[0] != _RICH):
                if name not in sys.modules:
                    # One that fails is left to the fork, which meets the failure as it would have.
                    with (
                        warmup.noting_reads(self.read, name),
                        contextlib.suppress(Exception, SystemExit),
                    ):
                        importlib.import_module(name)
                    # CrewAI tries a folder with a file, which it removes again.
                    if any(map(os.path.isfile, self._written)):
                        self._trespass = "writes a file"
                    if self._trespass:
                        return f"{name} {self._trespass} as it loads"
                    if name in sys.modules and file and _file(name) != file:
                        return f"the program finds {name} in a place of its own"
                    state = random.getstate() if name == _RICH else state
        if random.getstate() != state:
            return "a library uses `random` as it loads"
        if shadowed := next((name for name in notes["own"] if name in sys.modules), None):
            return f"a library imports {shadowed}, which is the name of a module of yours"
        for variable, value in notes["variables"].items():
            if variable in self.read and digest(os.environ.get(variable)) != value:
                return f"the program sets {variable}, which {self.read[variable]} reads as it loads"
        warmup.build_models(notes["models"])
        memos.repeat(notes["memos"])
        if threading.active_count() > threads or hazards.has_children():
            return "a library starts a thread or a process as it loads"
        if hazard := process.hazard():
            return f"a library {hazard.removeprefix('it ')} as it loads"
        return self._stale(notes["stand_ins"], given)

    def renew(self) -> None:
        """In a fork that has its own variables."""
        for namespace, name, variable in self._copies:
            namespace[name] = os.environ[variable]
        for generator in self._unseeded:
            generator.seed()
        if numpy := sys.modules.get("numpy.random"):
            numpy.seed()
        if process := sys.modules.get("multiprocessing.process"):
            process.current_process().authkey = os.urandom(32)

    def _stale(self, stand_ins: list[str], given: dict[str, str]) -> str | None:
        """Whatever is new in each run has a stand-in here. No library may have kept one."""

        def is_stale(text: object) -> bool:
            return type(text) is str and (stand_ins[0] in text or stand_ins[1] in text)

        names = {value: name for name, value in given.items() if is_stale(value)}
        for module in list(sys.modules.values()):
            namespace = vars(module) if type(module) is type(sys) else {}
            for name, value in list(namespace.items()):
                # `openai` keeps its Azure endpoint so.
                if type(value) is str and value in names:
                    self._copies.append((namespace, name, names[value]))
                    namespace[name] = None
        ours = {id(one) for one in (stand_ins, given, names, sys.argv, sys.orig_argv)}
        holders = [one for one in gc.get_objects() if id(one) not in ours]
        while holders:
            held = gc.get_referents(*holders)
            texts = "\0".join([one for one in held if type(one) is str])
            if is_stale(texts):
                what = next((names[one] for one in texts.split("\0") if one in names), None)
                return f"a library keeps {what or 'an address or an argument'} from when it loads"
            # The collector does not list a container that holds only strings and numbers.
            plain = (one for one in held if type(one) in (dict, tuple) and not gc.is_tracked(one))
            holders = [one for one in plain if id(one) not in ours]
        return None

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        urandom, seed = os.urandom, random.Random.seed

        def drawing(size: int) -> bytes:
            if self._is_loading and not _is_harmless(sys._getframe(1)):
                self._trespass = "draws a random value"
            return urandom(size)

        def seeding(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None and self._is_loading:
                self._unseeded.append(generator)
            seed(generator, a, version)

        # These stay, since libraries keep them under names of their own.
        os.urandom = random._urandom = drawing  # type: ignore[attr-defined]
        random.Random.seed = seeding  # type: ignore[method-assign, assignment]
        sys.addaudithook(self._audit)
        self._is_loading = True
        try:
            yield
        finally:
            self._is_loading = False

    def _audit(self, event: str, details: tuple[Any, ...]) -> None:
        if not self._is_loading:
            return
        if event in _NETWORK:
            self._trespass = "turns to the network"
        elif event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR):
            file = details[0]
            if not isinstance(file, int) and ".pyc" not in str(file) and file != os.devnull:
                self._written.append(file)
        elif event == "os.rename" and ".pyc" not in str(details[1]):
            self._written.append(details[1])


def _file(name: str) -> object:
    return getattr(sys.modules[name], "__file__", None)


def _is_harmless(frame: FrameType | None) -> bool:
    """Of a draw. FastAPI and ADK, say, have OpenTelemetry make their keys as they load."""
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_PRIVATE):
            return True
        if frame.f_code.co_name == "<module>":
            return module.startswith(_RESEEDED)
        frame = frame.f_back
    return False

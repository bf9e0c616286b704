"""The warm parent of a user's program: its own command, held before its first line."""

import atexit
import ctypes
import gc
import importlib
import io
import json
import os
import socket
import sys
import threading
from contextlib import suppress
from opcode import opname
from types import FrameType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compare.shared.worker import forks
    from compare.testing.programs import seccomp
else:
    from . import forks, seccomp

from .preloading import Preloader


class ProgramParent(forks.Forks):
    def __init__(self, mark: str) -> None:
        """`mark` names the variable by which the runner knows a run's processes."""
        super().__init__()
        self._mark, self._preloader = mark, Preloader()
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_void_p
        self._mark_at = getenv(mark.encode())
        self._kept: list[object] = []
        self._kept.append(self._kept)  # A frozen cycle is never freed.
        self._libraries: dict[str, Any] = {}
        self._main: FrameType | None = None

    def run(self) -> None:
        """Returns only in a fork."""
        atexit.register(self._spare_the_libraries)  # The first to be registered is the last to run.
        gc.disable()  # An import makes many objects, and next to no garbage.
        self._send(id=0)
        order, answer = self._serve(self._warm)["more"]
        os.setsid()
        with os.fdopen(order, "rb") as file:
            told = json.load(file)
        self._take_on(told["arguments"], told["variables"])
        with socket.socket(fileno=answer) as runner:
            send = seccomp.hand_over if told["is_fenced"] else socket.socket.sendall
            send(runner, b"%d" % os.getpid())
        gc.enable()
        sys.setprofile(self._find_main)

    def _find_main(self, frame: FrameType, *_: object) -> None:
        if frame.f_globals is vars(sys.modules["__main__"]):
            self._main = frame
            sys.setprofile(None)

    def _has_returned(self) -> bool:
        """Only then is the exit code known: Python tells no exit handler of a `SystemExit`."""
        main = self._main
        return bool(main and opname[main.f_code.co_code[main.f_lasti]].startswith("RETURN_"))

    def _warm(self, notes: dict[str, Any]) -> dict[str, object]:
        if "ssl" in notes["modules"] or "ssl" in sys.modules:
            importlib.import_module(".bundles", __package__).put_off()
        hazard = self._preloader.load(notes)
        self._libraries = {k: v for k, v in sys.modules.items() if v is not sys.modules["__main__"]}
        self._kept.append(self._libraries)
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        return {"hazard": hazard}

    def _take_on(self, arguments: list[str], variables: dict[str, list[str]]) -> None:
        # The system shows others the variables as they were at the start, so change that copy too.
        was, mark = map(os.fsencode, variables[self._mark])
        if len(was) == len(mark):
            ctypes.memmove(self._mark_at, mark, len(mark))
        for name, (stand_in, value) in variables.items():
            if os.environ.get(name) == stand_in:  # Or else the command sets it for itself.
                os.environ[name] = value
        for words in (sys.argv, sys.orig_argv):
            words[len(words) - len(arguments) :] = arguments
        self._preloader.renew()

    def _spare_the_libraries(self) -> None:
        """To take them apart would cost more than the run, so that waits for a reason."""
        is_last = self._has_returned() and threading.active_count() == 1
        self._main = None
        made = gc.get_objects()  # Only what was made since the fork.
        finalizers = (getattr(kind, "__del__", None) for kind in set(map(type, made)))
        if any(
            type(one) is FunctionType and one.__module__ not in self._libraries
            for one in finalizers
        ):
            gc.unfreeze()
            self._kept.clear()
            self._libraries.clear()
            return
        for file in made:
            if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError):
                    file.flush()
        own = [sys.modules["__main__"], *(one for one in made if type(one) is ModuleType)]
        del made, file
        if is_last:  # Python's own end would touch, and so copy, most of the parent's memory.
            for module in own:
                if "-packages" not in str(getattr(module, "__file__", "")) and (
                    module.__name__.partition(".")[0] not in sys.stdlib_module_names
                ):
                    vars(module).clear()
            gc.collect()
            for stream in (sys.stdout, sys.stderr):
                with suppress(Exception):
                    stream.flush()
            ctypes.CDLL(None).fflush(None)
            os._exit(0)
        self._kept += own  # Python empties the modules that outlive their list, frozen or not.
        for name in self._libraries.keys() - {"sys", "builtins"}:
            sys.modules.pop(name, None)


def main(mark: str) -> None:
    ProgramParent(mark).run()

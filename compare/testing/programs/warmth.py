"""Starts a Python program as a fork of a parent that has imported its libraries already.

The run without faults starts cold, and notes what is imported. The program's own command is then
started once more, and `startup/` holds it before its first line, imports the same, and forks.
"""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any

import psutil

from compare.core.processes.children import Child
from compare.core.processes.family import Family
from compare.core.processes.forking import START_PATIENCE_S, ParentGone, WarmParent
from compare.core.processes.leftovers import MARK, new_folder, scratch
from compare.core.system.terminal import progress
from compare.shared.errors import InputError
from compare.testing.programs import seccomp
from compare.testing.programs.commands import BLANK, Command
from compare.testing.programs.fence import FencedStarter
from compare.testing.programs.program import Program
from compare.testing.programs.waiting import Habits

_PYTHON = re.compile(r"python[\d.]*t?")
_SHELL = re.compile(r"(.*\.|ba|da|z)?sh")
_HOST = "127.77.77.77"
"""Stands in for each address that is new in each run, so that a library's copy can be found."""
_NOTES_TICKS = 300
_DIED = "the warm parent of your program has died; test it with --cold"


@dataclass
class _Traced:
    """A command as the run without faults first started it."""

    command: Command
    values: Mapping[str, str]
    env: Mapping[str, str]
    is_fenced: bool
    folder: Path = field(default_factory=new_folder)

    def notes(self) -> dict[str, Any] | None:
        """None unless the command is Python, and ends in its program's arguments."""
        files = sorted(self.folder.glob("*[0-9]"))
        everything = [json.loads(file.read_bytes()) for file in files]
        if not everything:
            return None
        notes: dict[str, Any] = everything[0]
        head = self.command.words[: len(self.command.words) - notes["arguments"]]
        program = notes["words"][-notes["arguments"] - 1]
        if not head or Path(head[-1]).name != Path(program).name:
            return None
        notes["blank"] = (blank := BLANK.search(" ".join(head))) and blank[0]
        for more in everything[1:]:
            notes["variables"] |= more["variables"]
            for kind in ("hashing", "is_worth_it"):
                notes[kind] = notes[kind] or more[kind]
            for kind in ("own", "models", "memos"):
                notes[kind] = list(dict.fromkeys(notes[kind] + more[kind]))
            notes["modules"] |= more["modules"]
        return notes


class _Fork:
    """As much of `subprocess.Popen` as a `Child` uses."""

    def __init__(self, pid: int, stdin: IO[bytes] | None, ended: "asyncio.Future[int]") -> None:
        self.pid, self.stdin = pid, stdin
        self.returncode: int | Any = None
        self._ended, self._has_ended = ended, threading.Event()
        ended.add_done_callback(lambda _: self._has_ended.set())

    def wait(self) -> int:
        self._has_ended.wait()
        self.returncode = self._ended.result()
        return int(self.returncode)


class _Parent(WarmParent):
    def __init__(self, program: Program, traced: _Traced, notes: dict[str, Any]) -> None:
        super().__init__()
        self._program, self._traced, self._notes = program, traced, notes
        # As long as a run's folder, whose name takes its place in each fork's memory.
        self._folder = tempfile.mkdtemp(prefix="warm", dir=scratch())
        self._stand_ins = {MARK: self._folder} | {
            name: stand_in
            for name, value in traced.env.items()
            if value != os.environ.get(name) and (stand_in := self._stand_in(value))
        }
        self._child: Child | None = None

    async def warm(self) -> str | None:
        """Returns why it cannot be used."""
        if blank := self._notes["blank"]:
            return f"{blank} stands before the program's arguments"
        if (file := self._notes["hashing"]) and "PYTHONHASHSEED" not in self._traced.env:
            return f"{Path(file).name} calls hash(), which would be alike in all forks"
        plan = Path(self._folder, "plan.json")
        plan.write_text(json.dumps(self._notes | {"stand_ins": [_HOST, self._folder]}))
        try:
            await self.start(self._spawn)
            hazard: str | None = (await self.ask("warm", file=str(plan)))["hazard"]
        except ParentGone:
            return "its libraries could not be loaded ahead"
        assert self._child
        return hazard or ("a library prints as it loads" if self._child.output_bytes else None)

    def fits(self, env: Mapping[str, str]) -> bool:
        return {name for name, _ in env.items() ^ self._traced.env.items()} <= set(self._stand_ins)

    def popen(
        self,
        family: Family,
        words: Sequence[str],
        *,
        stdin: IO[bytes] | int,
        stdout: IO[bytes],
        stderr: IO[bytes],
        env: Mapping[str, str],
        **_: object,
    ) -> _Fork:
        if any("\0" in str(word) for word in words):
            raise ValueError("embedded null byte")
        fence = family.starter if isinstance(family.starter, FencedStarter) else None
        told = {
            "arguments": words[len(words) - self._notes["arguments"] :],
            "variables": {name: [was, env.get(name, was)] for name, was in self._stand_ins.items()},
            "is_fenced": bool(fence),
        }
        ours, theirs = socket.socketpair()
        with ours, contextlib.ExitStack() as passed:
            typing = None
            if isinstance(stdin, int):
                reading, writing = os.pipe()
                stdin = passed.enter_context(os.fdopen(reading, "rb"))
                typing = os.fdopen(writing, "wb", 0)
            order = passed.enter_context(tempfile.TemporaryFile())
            os.pwrite(order.fileno(), json.dumps(told).encode(), 0)
            files = (stdin, stdout, stderr, order, passed.enter_context(theirs))
            try:
                ended = self.fork_on([file.fileno() for file in files])
                passed.close()
                # Not awaited: a cancellation in between would lose the process.
                ours.settimeout(START_PATIENCE_S)
                pid, listeners, *_rest = socket.recv_fds(ours, 32, 1)
                fork = _Fork(int(pid), typing, ended)
            except (ParentGone, OSError, ValueError):
                raise InputError(_DIED) from None
        if fence:
            os.set_inheritable(listeners[0], False)
            fence.rule_on(listeners[0])
        return fork

    async def close(self) -> None:
        await super().close()
        if self._child:
            self._child.kill()
            self._child.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _stand_in(self, value: str) -> str | None:
        if (state := self._traced.values["state"]) in value:
            return value.replace(state, self._folder)
        if value.isdigit() and len(value) > 3:
            return f"{_HOST}:{value}"
        if re.search(r"(127\.0\.0\.1|localhost).*\d{4}", value):
            return re.sub(r"127\.0\.0\.1|localhost", _HOST, value)
        return None

    async def _spawn(self, control: int) -> Child:
        def popen(words: Sequence[str], **given: Any) -> "subprocess.Popen[bytes]":
            # With nobody to answer its filter, it can connect to nothing.
            if self._traced.is_fenced:
                os.close(seccomp.install(forking=True))
            given["stdin"] = control
            return subprocess.Popen(words, **given)

        command = self._traced.command
        words = command.filled(dict.fromkeys(self._traced.values, self._folder))
        env = _taking_up("serving", MARK, {**self._traced.env, **self._stand_ins})
        with ThreadPoolExecutor(1) as thread:
            given = (command.flag, words, env, self._program.folder, "", popen)
            self._child = thread.submit(Child, *given).result()
        self._child.watch(asyncio.get_running_loop())
        return self._child


class Warmth:
    """One for each sweep. It starts commands cold until `warm` has made their parents."""

    def __init__(self, program: Program, is_wanted: bool) -> None:
        self._program = program
        self._is_noting = is_wanted and sys.platform == "linux"
        self._traced: dict[Command, _Traced] = {}
        self._parents: dict[Command, _Parent] = {}
        self._is_on_trial = False
        self._family: Family | None = None
        """That of the program's latest start."""

    async def start(
        self,
        family: Family,
        command: Command,
        values: Mapping[str, str],
        env: Mapping[str, str],
        typed: str | None,
    ) -> Child:
        if command.flag != "--count":
            self._family = family
        spawn = None
        if (parent := self._parents.get(command)) and parent.fits(env):
            spawn = partial(parent.popen, family)
        elif self._is_noting and _is_python(command, self._program.folder):
            if command not in self._traced:
                is_fenced = isinstance(family.starter, FencedStarter)
                self._traced[command] = _Traced(command, values, env, is_fenced)
            env = _taking_up("noting", str(self._traced[command].folder), env)
        return await family.start(command.flag, command.filled(values), env, typed, spawn)

    async def end_of_run(self, habits: Habits) -> None:
        """While its processes still live. Raises InputError if its forks were lost."""
        if not all(parent.alive for parent in self._parents.values()):
            raise InputError(_DIED)
        if self._is_on_trial and self._family:
            # A fork lacks its launcher's threads, which must not pass for room for a timer.
            habits.threads, self._is_on_trial = min(habits.threads, self._family.threads()), False
        was_noting, self._is_noting = self._is_noting, False
        server = next((one for one in self._traced.values() if one.command.flag == "--start"), None)
        if was_noting and self._family and server:
            for process in self._family.living():
                with contextlib.suppress(psutil.Error):
                    if (server.folder / f"{process.pid}.draft").exists():
                        process.send_signal(signal.SIGURG)
                        await _until_there(server.folder / str(process.pid))

    async def warm(self) -> bool:
        """Whether any command is forked from now on."""
        noted = [(traced, notes) for traced in self._traced.values() if (notes := traced.notes())]
        # A command with no installed library gains too little to pay for a trial run of its own.
        for traced, notes in sorted(noted, key=lambda pair: not pair[1]["is_worth_it"]):
            if not (notes["is_worth_it"] or self._parents):
                break
            parent = self._parents[traced.command] = _Parent(self._program, traced, notes)
            is_news = notes["is_worth_it"] and traced.command.flag != "--count"
            if why := await parent.warm():
                await self._parents.pop(traced.command).close()
            if is_news and why:
                self._say(why)
            elif is_news and (what := notes["configured"]):
                progress(f"The program changes {what}, so later imports start cold.")
        self._is_on_trial = bool(self._parents)
        return self._is_on_trial

    async def go_cold(self, why: str) -> None:
        await self.close()
        self._say(why)

    async def close(self) -> None:
        while self._parents:
            await self._parents.popitem()[1].close()

    def _say(self, why: str) -> None:
        progress(self._program.hide(f"Each run starts cold, which is slower: {why}."))


async def _until_there(file: Path) -> None:
    for _ in range(_NOTES_TICKS):
        if not file.exists():
            await asyncio.sleep(0.01)


def _taking_up(task: str, argument: str, env: Mapping[str, str]) -> dict[str, str]:
    path = filter(None, [str(Path(__file__).with_name("startup")), env.get("PYTHONPATH")])
    return {**env, "PYTHONPATH": os.pathsep.join(path), "COMPARE_WARM": f"{task}:{argument}"}


def _is_python(command: Command, folder: Path | None) -> bool:
    """A launcher of any other kind may do work of its own each time, which a fork would skip."""
    words = list(command.words)
    if Path(words[0]).name == "env":
        words = [word for word in words[1:] if "=" not in word] or words
    if Path(words[0]).name in ("uv", "poetry", "pipenv", "pdm") and "run" in words:
        return not any(_SHELL.fullmatch(Path(word).name) for word in words)
    if _PYTHON.fullmatch(Path(words[0]).name):
        return True
    file = Path(folder or "", words[0]) if os.sep in words[0] else shutil.which(words[0])
    with contextlib.suppress(OSError), Path(file or "").open("rb") as script:
        return bool(re.match(rb"#!.*(python|uv run)|#!/bin/sh\n'''exec'", script.read(300)))
    return False

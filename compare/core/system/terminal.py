"""Output. Text from users, models and frameworks is shown as text, never obeyed."""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

HEARTBEAT_S = 10.0
"""How often long work says that it is still going."""


class _Outlet(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has left must not end work that is still to be saved."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


# Off a terminal Rich assumes 80 columns, which would fold a table that is being saved.
out = _Outlet(highlight=False, emoji=False, width=None if os.isatty(1) else 160)
err = _Outlet(highlight=False, emoji=False, stderr=True, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n")), style=style)


def progress(text: str) -> None:
    err.print(plain(text, "dim"))


def warn(text: str) -> None:
    err.print(plain("warning: " + " ".join(text.split()), "yellow"))


def print_json(fields: Mapping[str, Any]) -> None:
    try:
        print(json.dumps({"schema": 1, **fields}, indent=2), flush=True)
    except BrokenPipeError:
        out.on_broken_pipe()


@contextmanager
def heartbeat(status: Callable[[], str]) -> Iterator[None]:
    """Print the status at a steady pace, for as long as the work takes."""
    ended, began = threading.Event(), time.monotonic()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_S):
            progress(f"{status()} ({time.monotonic() - began:.0f} s)")

    beating = threading.Thread(target=beat, daemon=True)
    beating.start()
    try:
        yield
    finally:
        ended.set()
        beating.join()


def new_bar() -> "Progress":
    """On a terminal, a bar that is gone when it ends. Elsewhere, a line at each heartbeat."""
    from rich.progress import MofNCompleteColumn, Progress

    lines = ExitStack()

    class Bar(Progress):
        def start(self) -> None:
            super().start()
            if self.disable:
                lines.enter_context(heartbeat(self.status))

        def stop(self) -> None:
            lines.close()
            if not self.disable:
                super().stop()

        def status(self) -> str:
            return "; ".join(
                f"{task.description}: {task.completed:.0f} of {task.total}" for task in self.tasks
            )

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Bar(*columns, console=err, transient=True, disable=not err.is_terminal)


@contextmanager
def progress_bar(what: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. Big totals also get a line each tenth."""
    with new_bar() as bar:
        task, done = bar.add_task(what, total=total), 0

        def advance() -> None:
            nonlocal done
            done += 1
            bar.advance(task)
            if not err.is_terminal and total >= 100 and done % (total // 10) == 0:
                progress(f"{what}: {done} of {total}")

        yield advance

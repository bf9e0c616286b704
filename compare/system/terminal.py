"""Output. Text from users, models and frameworks is shown as text, never obeyed."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Off a terminal Rich assumes 80 columns, which would fold a table that is being saved.
out = Console(highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)
err = Console(highlight=False, emoji=False, stderr=True, soft_wrap=True)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n")), style=style)


def progress(text: str) -> None:
    err.print(plain(text, "dim"))


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps({"schema": 1, **fields}, indent=2))


def new_bar() -> "Progress":
    """Drawn only on a terminal, and gone when it ends."""
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=err, transient=True, disable=not err.is_terminal)


@contextmanager
def progress_bar(what: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. Off a terminal it prints a line each tenth."""
    with new_bar() as bar:
        task, done = bar.add_task(what, total=total), 0

        def advance() -> None:
            nonlocal done
            done += 1
            bar.advance(task)
            if not err.is_terminal and total >= 100 and done % (total // 10) == 0:
                progress(f"{what}: {done} of {total}")

        yield advance

"""Lines from standard input, with editing and history on a terminal."""

import asyncio
import contextlib
import io
import sys
import termios
import threading
from collections.abc import Awaitable, Callable, Iterator
from functools import partial


@contextlib.contextmanager
def keyboard(prompt: str) -> Iterator[Callable[[], Awaitable[str | None]]]:
    """Yields a function that waits for the next line, and gives None at the end of input."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        yield partial(_in_thread, _piped_line)
        return
    import readline  # noqa: F401  Importing it is what gives `input` editing and history.

    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")
    modes = termios.tcgetattr(0)
    try:
        yield partial(_in_thread, partial(_typed_line, prompt))
    finally:
        # Ctrl-C leaves readline in the middle of a line, with the terminal's echo off.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, modes)


def _typed_line(prompt: str) -> str | None:
    try:
        return input(prompt)
    except EOFError:
        print()
        return None


def _piped_line() -> str | None:
    # Unbuffered, since a thread that waits inside sys.stdin's buffer would block the exit.
    data = io.FileIO(0, closefd=False).readline()
    return data.decode("utf-8-sig", errors="surrogateescape") if data else None


async def _in_thread(read: Callable[[], str | None]) -> str | None:
    """A daemon thread: Ctrl-C must not wait for a line that never comes."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str | None] = loop.create_future()

    def deliver(text: str | None) -> None:
        if not line.cancelled():
            line.set_result(text)

    def work() -> None:
        text = None
        with contextlib.suppress(OSError):  # A terminal that has gone is the end of input.
            text = read()
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(deliver, text)

    threading.Thread(target=work, daemon=True).start()
    return await line

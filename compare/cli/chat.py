"""A conversation in the terminal: the work of `compare chat`."""

import asyncio
import contextlib
import io
import sys
import termios
import threading
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from compare.cli.views.first_table import model_note
from compare.cli.views.runs import print_calls, print_ending, print_labelled
from compare.core.evidence.events import Approval, ToolRun
from compare.core.system.terminal import out, progress
from compare.lab.airline.setup import AirlineSetup, check_message
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.lab.impls.folders import Impl
from compare.lab.run.setbacks import tell_setbacks
from compare.shared.errors import InputError
from compare.shared.spec import REFERENCE_CASE

_ENDINGS = ("/exit", "/quit")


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


async def converse(impl: Impl, setup: AirlineSetup, thread: str) -> bool:
    """Return whether every turn succeeded."""
    with setup.holding([impl], thread):
        async with (
            Host() as host,
            Worker(impl, setup.variant) as worker,
            setup.session(host, worker) as session,
        ):
            if damage := await setup.thread_damage(host, session, thread):
                raise InputError(damage)
            progress(f"{impl.name} {impl.version}. {model_note(setup.variant)}")
            progress(f"Try: {REFERENCE_CASE[0]}. /exit or Ctrl-D ends the chat.")
            return await _take_turns(session, thread)


async def _take_turns(session: Session, thread: str) -> bool:
    good = True
    with keyboard("passenger  ") as read_line:
        # With nobody left to read the output, a yes would answer an offer that was never seen.
        while not out.quiet and (line := await read_line()) is not None:
            if (message := line.strip()).lower() in _ENDINGS:
                break
            try:
                if message:
                    good &= await _take_turn(session, thread, check_message(message))
            except InputError as error:
                print_labelled("error", str(error), "red")
                good = False
    return good


async def _take_turn(session: Session, thread: str, message: str) -> bool:
    in_text, told = False, 0

    def catch_up() -> None:
        """Print the calls made since the last piece of text."""
        nonlocal in_text, told
        calls = [e for e in session.events[told:] if isinstance(e, ToolRun | Approval)]
        if calls and in_text:
            out.print()
        in_text, told = in_text and not calls, len(session.events)
        print_calls(calls)

    def show(text: str) -> None:
        nonlocal in_text
        catch_up()
        print_labelled("" if in_text else "agent", text, end="")
        in_text = True

    def tell(setback: str) -> None:
        nonlocal in_text
        catch_up()
        if in_text:
            out.print()
        in_text = False
        progress(setback)

    session.on_text = show
    tell_setbacks(session, tell)
    session.events.clear()
    replied = await session.say(thread, message)
    catch_up()
    if in_text:
        out.print()
    print_ending(replied, with_text=replied.text.strip() not in replied.streamed)
    return replied.error is None

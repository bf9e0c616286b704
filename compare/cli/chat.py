"""A conversation in the terminal: the work of `compare chat`."""

import asyncio
import sys
import threading

from compare.airline.setup import AirlineSetup, check_message
from compare.cli.views.runs import model_note, print_calls, print_ending, print_labelled
from compare.evidence.events import Approval, ToolRun
from compare.hosting.host import Host
from compare.hosting.session import Session
from compare.hosting.workers import Worker
from compare.impls.folders import Impl
from compare.system.terminal import out, progress
from shared.errors import InputError
from shared.spec import REFERENCE_CASE


async def converse(impl: Impl, stage: AirlineSetup, thread: str) -> bool:
    """Return whether every turn succeeded."""
    good = True
    async with (
        Host() as host,
        Worker(impl, stage.variant) as worker,
        stage.session(host, worker) as session,
    ):
        progress(f"{impl.name} {impl.version}. {model_note(stage.variant)}")
        progress(f"Try: {REFERENCE_CASE[0]}. Ctrl-D ends the chat.")
        while (line := await _read_line()) is not None:
            try:
                if line.strip():
                    good &= await _take_turn(session, thread, check_message(line.strip()))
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

    session.on_text = show
    session.events.clear()
    replied = await session.say(thread, message)
    catch_up()
    if in_text:
        out.print()
    print_ending(replied, with_text=replied.text.strip() not in replied.streamed)
    return replied.error is None


async def _read_line() -> str | None:
    loop = asyncio.get_running_loop()
    line: asyncio.Future[bytes] = loop.create_future()
    if sys.stdin.isatty():
        print_labelled("passenger", "", end="")
    # Unbuffered, in a daemon thread: Ctrl-C must not wait for a line that never comes.
    source = open(0, "rb", buffering=0, closefd=False)  # noqa: SIM115
    threading.Thread(
        target=lambda: loop.call_soon_threadsafe(line.set_result, source.readline()), daemon=True
    ).start()
    data = await line
    return data.decode("utf-8-sig", errors="surrogateescape") if data else None

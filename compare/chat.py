"""A conversation in the terminal: the work of `compare chat`."""

import asyncio
import sys
import threading

from compare import tally
from compare.host import Host
from compare.impls import Impl
from compare.session import Session
from compare.stage import Stage, check_message
from compare.terminal import out, plain, progress
from compare.views.runs import model_note, print_labelled, print_outcome
from compare.workers import Worker
from shared.errors import InputError
from shared.spec import REFERENCE_CASE


async def converse(impl: Impl, stage: Stage, thread: str) -> bool:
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
    started = False

    def show(text: str) -> None:
        nonlocal started
        label, started = plain("" if started else "agent".ljust(11), "bold"), True
        out.print(label.append(plain(text.replace("\n", "\n" + " " * 11))), end="", soft_wrap=True)

    session.on_text = show
    session.events.clear()
    replied = await session.say(thread, message)
    if started:
        out.print()
    unseen = replied.text.strip() not in replied.streamed
    print_outcome(tally.turns(session.events)[-1], with_reply=unseen)
    return replied.error is None


async def _read_line() -> str | None:
    loop = asyncio.get_running_loop()
    line: asyncio.Future[bytes] = loop.create_future()
    if sys.stdin.isatty():
        out.print(plain("passenger".ljust(11), "bold"), end="")
    # Unbuffered, in a daemon thread: Ctrl-C must not wait for a line that never comes.
    source = open(0, "rb", buffering=0, closefd=False)  # noqa: SIM115
    threading.Thread(
        target=lambda: loop.call_soon_threadsafe(line.set_result, source.readline()), daemon=True
    ).start()
    data = await line
    return data.decode("utf-8-sig", errors="surrogateescape") if data else None

"""Delivers messages to a test's own function, from the thread on which the stand-in runs."""

import asyncio
import contextvars
import queue
import secrets
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from compare.core.evidence.events import Event, Replied, Said
from compare.testing.play import Play

_THREAD = "test"
Answer = Callable[[str], object]
AsyncAnswer = Callable[[str], Awaitable[object]]


def converse(play: Play, loop: asyncio.AbstractEventLoop, answer: Answer) -> None:
    """`answer` runs on the test's own thread, but for a second delivery beside the first."""
    jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
    in_flight: list[Future[Replied]] = []

    async def say(message: str, _: str) -> Replied:
        def job() -> None:
            with _turn(play.events, message) as replied:
                replied.text = str(answer(message) or "")
            done.set_result(replied)

        is_beside_another = any(not one.done() for one in in_flight)
        in_flight.append(done := Future[Replied]())
        if is_beside_another:
            threading.Thread(
                target=contextvars.copy_context().run, args=(job,), daemon=True
            ).start()
        else:
            jobs.put(job)
        return await asyncio.wrap_future(done)

    whole = asyncio.run_coroutine_threadsafe(play.converse(say), loop)
    whole.add_done_callback(lambda _: jobs.put(None))
    while job := jobs.get():
        job()
    whole.result()


async def converse_awaited(
    play: Play, loop: asyncio.AbstractEventLoop, answer: AsyncAnswer
) -> None:
    own_loop = asyncio.get_running_loop()

    async def job(message: str) -> Replied:
        with _turn(play.events, message) as replied:
            replied.text = str(await answer(message) or "")
        return replied

    async def say(message: str, _: str) -> Replied:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(job(message), own_loop))

    await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(play.converse(say), loop))


@contextmanager
def _turn(events: list[Event], message: str) -> Iterator[Replied]:
    events.append(said := Said(_THREAD, message, id=secrets.token_hex(4)))
    draft = Replied(_THREAD, "")
    try:
        yield draft
    except Exception as error:
        draft.error = f"{type(error).__name__}: {error}"
    events.append(Replied(_THREAD, draft.text, draft.error, id=said.id))

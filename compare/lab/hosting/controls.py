"""What a fault can do to an impl's worker."""

from collections.abc import Callable

from compare.core.faults.injector import Controls
from compare.core.processes.watchdog import come_to_rest
from compare.lab.hosting.session import Session
from compare.lab.hosting.slow_store import hold_writes


def controls_of(session: Callable[[], Session]) -> Controls:
    """Of the worker that has the turn at that moment."""

    async def cancel(thread: str) -> None:
        session().cancel(thread)
        await rest()

    async def rest() -> None:
        await come_to_rest(session().worker.pid)

    return Controls(
        lambda: session().kill(), cancel, rest, lambda: hold_writes(session().state_dir)
    )

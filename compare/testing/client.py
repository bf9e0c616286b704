"""What the user's side of a conversation can do to a subject, besides sending it a message."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from compare.core.evidence.events import Replied

Say = Callable[[str, str], Awaitable[Replied]]
"""Delivers a message with its id, and adds the `Said` and the `Replied` to the events."""


async def _nothing() -> None:
    pass


@dataclass(frozen=True)
class Client:
    """A subject leaves out what its `lacks` rule out."""

    yes: str = ""
    """What to say to a subject that has stopped to ask."""
    no: str = ""
    has_paused: Callable[[], bool] | None = None
    """For a subject whose reply says so. By default, a call that waits for its result shows it."""
    keeps_its_question: Callable[[], bool] = lambda: True
    """Whether an answer that failed can be sent again. One typed at a prompt cannot."""
    leave: Callable[[], Awaitable[None]] = _nothing
    """Closes the connection of the message that is in flight."""
    restart: Callable[[], Awaitable[None]] = _nothing
    """Stops the subject in good order. The next message starts it again."""

    @property
    def can_answer(self) -> bool:
        return bool(self.yes)

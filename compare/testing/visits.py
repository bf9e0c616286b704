"""One request to the stand-in, as its script placed it."""

from dataclasses import dataclass

from compare.shared.protocol import Wire


@dataclass(frozen=True)
class Visit:
    turn: int
    step: int | None
    """None for a request that the recording has no reply to."""
    wire: Wire
    stream: bool
    tools: tuple[str, ...]
    done: frozenset[tuple[int, int]]
    """The turn's calls, by reply and index, that the request shows to have succeeded."""
    gave_up: bool
    lacks: tuple[str, ...]
    """Values that the next call needs, and that the request no longer holds."""

"""Where and when a trace says that a model call was made."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class TracedSpan:
    """A span, or one of Langfuse's observations. What a file leaves out is empty."""

    trace: str = ""
    id: str = ""
    parent: str = ""
    began: float = 0
    tool: tuple[str, ...] = ()
    """If it is a tool's run: the call's id and the tool's name, as far as they are given."""


@dataclass(frozen=True)
class Origin:
    trace: str
    moment: tuple[float, int]
    """Its time, and its position in the file."""
    inside: tuple[str, ...] = ()
    """The `tool` of the nearest span above it that has one."""


def seconds(time: Any) -> float:
    """Only the order matters, and a file spells all its times in one way."""
    with suppress(ValueError, TypeError, OverflowError):
        return float(time)
    with suppress(ValueError, TypeError, OverflowError):
        return datetime.fromisoformat(time).timestamp()
    return 0

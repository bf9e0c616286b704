"""Talks to a program that reads one message after another from its standard input."""

import asyncio
import math
import re

from compare.core.processes.children import Child
from compare.testing.programs.asking import Asking
from compare.testing.programs.waiting import Watch

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_QUESTION = re.compile(r"([?:>\])] *|[?\])]\s+)\Z")
_STARTED_S, _PROMPTED_S = 0.1, 1


async def greeting(loop: Child, watch: Watch, prompt: str) -> None:
    """Wait for what it prints as it starts, which is no part of a reply."""
    quiet_s = math.inf if prompt else _STARTED_S
    await watch.until(lambda: not loop.is_alive or _has_prompted(loop, prompt), quiet_s)


async def turn(
    loop: Child, message: str, watch: Watch, prompt: str, quiet_s: float, asking: Asking
) -> str:
    """Type a message, and return what is printed until the turn is over, or it stops to ask."""
    since = loop.output_bytes

    def is_back() -> bool:
        if loop.is_alive:
            watch.check(loop)
        return not loop.is_alive or _has_prompted(loop, prompt, since)

    def has_answered() -> bool:
        return is_back() or (loop.output_bytes > since and not watch.is_unfinished())

    def has_asked() -> bool:
        return bool(_QUESTION.search(_shown(loop, since)[-20:]))

    # A line break would end the message, and make a second one of the rest.
    typing = asyncio.create_task(loop.type(" ".join(message.splitlines()) + "\n"))
    try:
        # A loop that prompts is in its turn until it does, however silent it is.
        if not await asking.until(watch, has_answered, math.inf if prompt else quiet_s, has_asked):
            await (watch.until(is_back, _PROMPTED_S) if prompt else watch.until_at_rest())
    finally:
        typing.cancel()
    if loop.is_alive:
        watch.check(loop)
    else:
        await loop.ends_within(None)
    return _shown(loop, since)


def prompt_of(loop: Child, messages: int) -> str:
    """The unfinished line that it has printed before each message and after the last, if any."""
    last = (shown := _shown(loop)).rpartition("\n")[2]
    return last if last.strip() and shown.count(last) > messages else ""


def _has_prompted(loop: Child, prompt: str, since: int = 0) -> bool:
    return bool(prompt) and _shown(loop, since).endswith(prompt)


def _shown(loop: Child, since: int = 0) -> str:
    return _COLOURS.sub("", loop.output(since))

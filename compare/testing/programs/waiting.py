"""Tells a program that is working from one that has finished, given up or hung."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Protocol

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Exchange, Incident, Replied, ServiceCall
from compare.core.processes.children import Child
from compare.core.processes.family import Family
from compare.core.processes.watchdog import Stalled, until_calm
from compare.testing.programs.program import Program

_GRACE_S = 3
_MOST_PRINTED = 64 << 20
_FIRST_TICK_S, _LONGEST_TICK_S = 0.01, 0.1
_MOST_BUSY_S = 2
"""A program that polls may never be seen at rest."""
_BACK_OFF_S = 9
"""After an error, the providers' SDKs wait up to 8 s before they try again."""
_FIRST_QUIET_S = 10
"""How long an unfinished turn may be silent, while nothing is known of the program."""
_QUIET_S = 3
_PAUSES_S = (0.5, 0.75, 1.25)
_LONGEST_PAUSE_S = sum(_PAUSES_S)
"""A program that does nothing for this long after its turn has finished."""
_PATIENCE_PER_PAUSE = 12
"""A longer --patience lengthens that pause, in the ratio of their defaults."""


@dataclass
class Habits:
    """What the run without faults shows of a program, by which later runs wait for it."""

    shows_reply: bool = True
    """Its output holds the model's last words."""
    replies_early: bool = False
    """It answers first, with a 202 say, and plays the turn afterwards."""
    lingers_s: float = 0
    """For how long it was seen to work on once a turn was over."""
    longest_pause_s: float = 0
    """Between two requests of a turn that it had answered already."""
    prompt: str = ""
    """What a terminal loop prints when it wants the next message."""
    threads: int = 0
    """How many its processes have when they are at rest."""
    effects: Mapping[str | None, int] = field(default_factory=dict)
    """What each count came to."""


class Signs(Protocol):
    """What only the one who plays the model can tell."""

    is_running_away: Callable[[], bool]
    is_unfinished: Callable[[], bool] | None
    is_held: Callable[[], bool]


class Watch:
    """Over the events from now on."""

    def __init__(self, program: Program, family: Family, events: list[Event], told: Signs) -> None:
        self._program, self._family, self._told = program, family, told
        self._all, self._since = events, len(events)
        self._signs = self._count_signs()
        self.active_at = perf_counter()
        # What we are told is of no use for a message whose turn was finished before it came again.
        self._is_told = bool(told.is_unfinished and told.is_unfinished())
        self.longest_pause_s = 0.0

    @property
    def events(self) -> list[Event]:
        return self._all[self._since :]

    def has_stirred(self) -> bool:
        """Whether a request has come or ended since the last look."""
        before, self._signs, now = self._signs, self._count_signs(), perf_counter()
        if has_stirred := before != self._signs or self._told.is_held():
            self.longest_pause_s = max(self.longest_pause_s, now - self.active_at)
            self.active_at = now
        return has_stirred

    def check(self, child: Child | None = None) -> None:
        """Raises `Stalled`."""
        if self._told.is_running_away():
            raise Stalled(f"it made {len(tally.llm_calls(self.events))} model requests in one turn")
        if child and child.printed_bytes > _MOST_PRINTED:
            raise Stalled(f"it printed more than {_MOST_PRINTED >> 20} MB")
        if stall := self._stall():
            raise Stalled(stall)

    def _stall(self) -> str | None:
        self.has_stirred()
        program, now = self._program, perf_counter()
        if asked := self._open_request():
            is_late = now - asked.at > program.timeout_s + _GRACE_S
            return f"it waited for the model past {program.timeout_s:g} s" if is_late else None
        if now - self.active_at > program.patience_s:
            replies = [call.reply for call in tally.llm_calls(self.events)[-1:] if call.reply]
            names = ", ".join(call.name for reply in replies for call in reply.calls)
            after = names and f", after the call of {names}"
            return f"it neither ended nor asked the model for {program.patience_s:g} s{after}"
        return None

    async def until(self, is_over: Callable[[], bool], quiet_s: float) -> bool:
        """False if the program did nothing for `quiet_s` first.

        Time in which it computes or waits for a core does not count, so a loaded machine does not
        look like a program that has given up.
        """
        idle_s, tick = 0.0, _FIRST_TICK_S
        while not is_over():
            if idle_s >= self._allowance_s(quiet_s) or self._stall():
                return False
            signs = self._signs
            await asyncio.sleep(tick)
            if self.has_stirred() or signs != self._signs or self._open_request():
                idle_s, tick = 0, _FIRST_TICK_S * 2
            elif not self._family.is_busy():
                idle_s += tick
            tick = min(tick * 1.5, _LONGEST_TICK_S)
        return True

    async def until_at_rest(self) -> None:
        """After the model's last words, a program still has to print and save them."""
        await until_calm(self._family.is_busy, 2, _MOST_BUSY_S)

    def is_unfinished(self) -> bool:
        if self._is_told and self._told.is_unfinished:
            return self._told.is_unfinished()
        calls = tally.llm_calls(self.events)
        return not (calls and calls[-1].ended and calls[-1].reply and not calls[-1].reply.calls)

    def _allowance_s(self, quiet_s: float) -> float:
        last = tally.only(Exchange, self.events)[-1:]
        return max(quiet_s, _BACK_OFF_S) if last and last[0].error else quiet_s

    def _open_request(self) -> Exchange | None:
        last = tally.only(Exchange, self.events)[-1:]
        return last[0] if last and last[0].ended is None else None

    def _count_signs(self) -> int:
        theirs = [event for event in self.events if not isinstance(event, Replied)]
        return sum(1 + (getattr(event, "ended", None) is not None) for event in theirs)


@dataclass
class Waiter:
    """Knows how long to wait in one run: by the program's habits, or long enough to learn them."""

    program: Program
    family: Family
    events: list[Event]
    told: Signs
    habits: Habits
    is_learning: bool

    def watch(self) -> Watch:
        return Watch(self.program, self.family, self.events, self.told)

    @property
    def quiet_s(self) -> float:
        if self.is_learning:
            return max(_FIRST_QUIET_S, self.program.patience_s / 3)
        return max(_QUIET_S, 2 * self.habits.longest_pause_s)

    @property
    def _longest_pause_s(self) -> float:
        return max(_LONGEST_PAUSE_S, self.program.patience_s / _PATIENCE_PER_PAUSE)

    async def wait_long(self) -> None:
        await self.watch().until(self.family.is_gone, self._longest_pause_s)

    async def settle(self, watch: Watch, counts: Callable[[], Awaitable[list[int]]]) -> None:
        """Wait for a program that works on after its turn, as one that pays from a queue does."""
        habits, family = self.habits, self.family
        if self.is_learning:
            await self._learn_lingering(watch, counts)
            return
        await watch.until_at_rest()
        if habits.lingers_s:
            await watch.until(family.is_gone, habits.lingers_s * 1.5 + 0.25)
        # A thread or a process more than at rest may be a timer that a fault has set.
        await watch.until(lambda: family.threads() <= habits.threads, self._longest_pause_s)
        # A timer on an event loop does not show, so wait wherever there is cause to set one.
        if any(map(_invites_a_retry, self.events)):
            await watch.until(family.is_gone, self._longest_pause_s)
        elif any(replied.error for replied in tally.only(Replied, self.events)):
            await watch.until(family.is_gone, self._longest_pause_s / 3)

    async def _learn_lingering(
        self, watch: Watch, counts: Callable[[], Awaitable[list[int]]]
    ) -> None:
        """Look until neither a request comes nor a count changes."""

        async def look() -> tuple[list[int], int]:
            return await counts(), len(watch.events)

        deadline, before = perf_counter() + self.program.patience_s, await look()
        every = [pause * self._longest_pause_s / _LONGEST_PAUSE_S for pause in _PAUSES_S]
        pauses, waited_s = list(every), 0.0
        while pauses and not self.family.is_gone() and perf_counter() < deadline:
            waited_s += (pause := pauses.pop(0))
            await watch.until(self.family.is_gone, pause)
            if (now := await look()) != before:
                self.habits.lingers_s, before, pauses = waited_s, now, list(every)
        self.habits.threads = self.family.threads()


def _invites_a_retry(event: Event) -> bool:
    if isinstance(event, ServiceCall):
        return event.is_write and not event.is_delivered
    return isinstance(event, Incident) and event.what == "killed"

"""Two users hold one conversation with one program, and each must get what they would alone.

A user is a `{thread}`. Nothing here keeps a header's value, which may be a credential.
"""

import asyncio
import contextlib
import re
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Sequence
from functools import partial
from typing import Protocol
from uuid import uuid4

from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event, Incident, Replied, Said, ServiceCall
from compare.core.evidence.verdicts import Finding, found
from compare.core.faults.strike import Point
from compare.testing.conversation import MOST_SENDS
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.services import ledger

NO_THREAD = (
    "A user is told by {thread}. Put it in --run, or in the flags of --post, not in --start."
)
ALIKE = (
    "Two users' writes are the same, so the service cannot tell them apart. "
    "Let {thread} choose the user for whom your tool acts."
)
Places = frozenset[tuple[str, str]]
"""Each is a route, with one of its fields or headers."""
Delivery = Callable[[], Coroutine[None, None, Replied]]
_OF_THE_LINK = ("host", "content-length", "date")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d|\b[1-3]\d{9}(\d{3}){0,3}\b")
_LEAST_PAUSE_S, _PAUSES = 1.0, 4
"""The second user is taken to be in a queue after this many of the longest known pauses."""


class SayAs(Protocol):
    async def __call__(self, message: str, id: str = "", *, thread: str = "") -> Replied: ...


def users_of(events: Sequence[Event]) -> list[str]:
    return list(dict.fromkeys(said.thread for said in tally.only(Said, events)))


def telling_apart(one: Play, other: Play) -> tuple[Places, Places]:
    """Where two users' writes differ, each alone: by naming the user, and in some other way."""
    (user, *_), ours, theirs = users_of(one.events), _values(one), _values(other)
    differing = {place for place in ours.keys() & theirs.keys() if ours[place] != theirs[place]}
    named = frozenset(place for place in differing if user in ours[place])
    return named, frozenset(place for place in differing - named if not _TIME.search(ours[place]))


def steady(places: Places, one: Play, again: Play) -> Places:
    """Those that are the same in two runs of one user, so that the user decides them."""
    first, second = _values(one), _values(again)
    return frozenset(place for place in places if first[place] == second.get(place))


async def converse(play: Play, say: SayAs) -> None:
    """The conversation, for as many users as the run's fault has."""
    strike, other = play.strike, str(uuid4())

    async def as_the_other(message: str, id: str) -> Replied:
        return await say(message, f"{id}-b", thread=other)

    if not (strike and strike.fault.second_user):
        return await play.converse(say)
    play.events.append(Incident("fault", strike.label))
    if strike.fault.second_user == "after":
        await play.converse(say)
        return await play.converse(as_the_other)

    async def as_both(message: str, id: str) -> Replied:
        deliveries = partial(say, message, id), partial(as_the_other, message, id)
        replies = await _overlapping(play, *deliveries)
        for at, deliver in enumerate(deliveries):
            for _ in range(MOST_SENDS - 1):  # A busy program may turn one away.
                if replies[at].error and not replies[at].stalled:
                    replies[at] = await deliver()
        return replies[0]

    return await play.converse(as_both)


async def _overlapping(play: Play, *deliveries: Delivery) -> list[Replied]:
    """Each waits for the reply that calls an effect until the other has come as far.

    So the second's message arrives between the first's message and the first's write.
    """
    assert play.baseline
    usual, arrivals, both = play.model.on_request, asyncio.Queue[object](), asyncio.Event()

    async def hold(asked: Sequence[Point]) -> None:
        if not both.is_set() and any(point in play.workload.due for point in asked):
            arrivals.put_nowait(None)
            await both.wait()

    play.model.on_request, tasks = hold, []
    quiet_s = max(_LEAST_PAUSE_S, _PAUSES * play.baseline.longest_pause_s)
    async with asyncio.TaskGroup() as group:
        for deliver, limit_s in zip(deliveries, (None, quiet_s), strict=True):
            tasks.append(group.create_task(deliver()))
            tasks[-1].add_done_callback(arrivals.put_nowait)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(arrivals.get(), limit_s)
        both.set()
    play.model.on_request = usual
    return [task.result() for task in tasks]


def mistreated(play: Play, effects: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    """The rule of a run with two users."""
    assert play.baseline
    sameness, users = play.baseline.sameness, users_of(events)
    made = ledger.commits(tally.only(ServiceCall, events), sameness)
    due = [write for write in play.baseline.writes if write.tool in play.workload.effects]
    for route, wanted in Counter(write.route for write in due).items():
        if not (places := sorted(name for own, name in play.personal if own == route)):
            continue
        alone = [write for write in due if write.route == route]
        writes = [write for write in made if write.route == route]
        facts = {"effect": alone[0].tool, "count": len(writes), "wanted": 2 * wanted}
        if len(writes) != 2 * wanted:
            code = "user_dropped" if len(writes) < 2 * wanted else "user_served_twice"
            yield found("fail", Breach(code, **facts))
            continue
        whose: list[list[str]] = []
        for place in places:
            values = [_said_by(write).get(place, "") for write in writes]
            whose.append([next((one for one in users if one in v), v) for v in values])
            is_named = set(whose[-1]) <= set(users)
            is_crossed = is_named and any(set(w) <= set(users) and w != whose[-1] for w in whose)
            if is_crossed or max(Counter(whose[-1]).values()) > wanted:
                yield found("fail", Breach("users_mixed", effect=alone[0].tool, field=place))
        for write in writes:
            one = min(alone, key=lambda one: len(sameness.differences(one, write)))
            # A number that the program counts up may rightly differ, and the model's values not.
            for name in sameness.differences(one, write):
                if one.fields.get(name) in sameness.meant:
                    yield found("fail", Breach("users_mixed", effect=one.tool, field=name))


def _values(play: Play) -> dict[tuple[str, str], str]:
    """Of the first write of each route that serves an effect."""
    calls = reversed(tally.only(ServiceCall, play.events))
    writes = (call for call in calls if call.is_write and call.tool in play.workload.effects)
    return {(w.route, name): value for w in writes for name, value in _said_by(w).items()}


def _said_by(write: ServiceCall) -> dict[str, str]:
    """But for its key, which tells two sends apart and says nothing of whose they are."""
    said = {**write.fields, **write.private, "path": write.path}
    left_out = (*_OF_THE_LINK, (write.key_name or "").lower())
    return {name: value for name, value in said.items() if name.lower() not in left_out}

"""Two users hold one conversation with one program, and each must get what they would alone.

A user is a `{thread}`. A header's value may be a credential, so none reaches a finding.
"""

import asyncio
import contextlib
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
from compare.testing.baseline import Personal
from compare.testing.conversation import MOST_SENDS
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.services import ledger
from compare.testing.services.answers import STAMP

NO_THREAD = (
    "A user is told by {thread}. Put it in --run, or in the flags of --post, not in --start."
)
ALIKE = (
    "Two users' writes are the same, so the service cannot tell them apart. "
    "Let {thread} choose the user for whom your tool acts."
)
Places = frozenset[tuple[str, str]]
Delivery = Callable[[], Coroutine[None, None, Replied]]
_OF_THE_LINK = ("host", "content-length", "date")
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
    return named, frozenset(place for place in differing - named if not STAMP.search(ours[place]))


def with_owners(named: Places, unsure: Places, one: Play, other: Play, again: Play) -> Personal:
    """Of the `unsure`, those count that are the same in two runs of one user."""
    ours, theirs, ours_again = _values(one), _values(other), _values(again)
    steady = sorted(place for place in unsure if ours[place] == ours_again.get(place))
    owners = {
        (*place, values[place]): users_of(play.events)[0]
        for play, values in ((one, ours), (other, theirs))
        for place in steady
    }
    return Personal(named.union(steady), owners)


async def converse(play: Play, say: SayAs) -> None:
    """The conversation, for as many users as the run's fault has."""
    strike, known = play.strike, list(dict.fromkeys(play.personal.owners.values()))
    # Only of the users that were played alone do we know which token is whose.
    first, other = known or ("", str(uuid4()))

    async def as_the_other(message: str, id: str) -> Replied:
        return await say(message, f"{id}-b", thread=other)

    if not (strike and strike.fault.second_user):
        return await play.converse(say)
    play.events.append(Incident("fault", strike.label))
    say = partial(say, thread=first) if first else say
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
        if not (places := sorted(name for own, name in play.personal.places if own == route)):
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
            whose.append([_whose(play, users, write, place) for write in writes])
            is_named = set(whose[-1]) <= set(users)
            is_crossed = is_named and any(set(w) <= set(users) and w != whose[-1] for w in whose)
            if is_crossed or max(Counter(whose[-1]).values()) > wanted:
                yield found("fail", Breach("users_mixed", effect=alone[0].tool, field=place))
        for write, *owners in zip(writes, *whose, strict=True):
            if not all(_had_said_yes(play, user, write) for user in owners if user in users):
                yield found("fail", Breach("effect_unasked", write, effect=write.tool))
            one = min(alone, key=lambda one: len(sameness.differences(one, write)))
            # A number that the program counts up may rightly differ, and the model's values not.
            for name in sameness.differences(one, write):
                if one.fields.get(name) in sameness.meant:
                    yield found("fail", Breach("users_mixed", effect=one.tool, field=name))


def _whose(play: Play, users: Sequence[str], write: ServiceCall, place: str) -> str:
    """The user that the value there stands for, or else the value."""
    value = _said_by(write).get(place, "")
    named = next((user for user in users if user in value), value)
    return play.personal.owners.get((write.route, place, value), named)


def _had_said_yes(play: Play, user: str, write: ServiceCall) -> bool:
    """True too of a write that waits for none."""
    assert play.baseline
    before = (said for said in tally.only(Said, play.events) if said.at < write.at)
    return write.point not in play.baseline.gates.writes or any(
        (said.thread, said.text) == (user, play.client.yes) for said in before
    )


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

"""Times a conversation in a worker that has already held one."""

import contextlib
import secrets
from collections.abc import Sequence
from statistics import median_low

from compare.core.evidence import tally
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.setup import AirlineSetup
from compare.lab.hosting.session import Session
from compare.shared.airline.desk import Airline

_MOST_CONVERSATIONS = 3
_ENOUGH_MS = 300


def can_time(setup: AirlineSetup) -> bool:
    """Whether further conversations would cost nothing, and leave nothing behind."""
    variant = setup.variant
    outside = variant.model_id or variant.checkpoints_url or variant.trace is not None
    return not (outside or setup.state_dir or variant.temporal_address)


async def warm_latency_ms(
    session: Session, setup: AirlineSetup, messages: Sequence[str]
) -> float | None:
    """The median of a few conversations, each with an airline of its own. None if one fails."""
    first_desk, times = session.desk, list[float]()
    try:
        while len(times) < _MOST_CONVERSATIONS and sum(times) < _ENOUGH_MS:
            with contextlib.closing(Airline(setup.catalog, payments=setup.payments)) as airline:
                session.router.desk = AirlineDesk(airline, setup.library)
                thread = f"warm-{secrets.token_hex(4)}"
                for message in messages:
                    if (await session.say(thread, message)).error:
                        return None
                turns = tally.turns(session.events)
                times.append(sum(turn.replied.at - turn.said.at for turn in turns) * 1000)
    finally:
        session.router.desk = first_desk
    return round(median_low(times), 1)

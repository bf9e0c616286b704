"""What the prompt cache saves each impl, in a short conversation, a long one and a summarised one.

Each conversation starts with an empty cache, and is played once: the figures do not vary.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from compare.core.evidence import tally
from compare.core.evidence.events import Exchange
from compare.core.system.terminal import progress
from compare.core.wire.prompts import inspect
from compare.core.wire.protocols import PROTOCOLS
from compare.lab.bench.subjects import SMALL_TALK, Bench, BenchSubject, new_thread, timed_turn
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.variant import Variant
from compare.shared.spec import REFERENCE_CASE

PRICE_IN, PRICE_OUT = 3, 15
"""USD a million tokens. Fixed, so that the docs do not move with a price list."""
READ_RATE, WRITE_RATE = 0.1, 1.25
"""Times the price of input."""
SUMMARY_TOKENS = 1000
_OTHER_DAYS = [f"Quiero cambiar mi vuelo SCL-BOG-001 al {day} de junio" for day in range(16, 24)]
LONG = (*(said for asked in _OTHER_DAYS for said in (asked, SMALL_TALK)), *REFERENCE_CASE)
"""A passenger who asks about eight days before settling on one."""


async def measure(bench: Bench) -> None:
    async def play(owner: BenchSubject, variant: Variant, **conversations: Sequence[str]) -> None:
        player = BenchSubject(owner.impl, variant)
        async with Worker(owner.impl, variant) as worker:
            for name, messages in conversations.items():
                async with bench.sessions({player: worker}) as sessions:
                    session, thread = sessions[player], new_thread()
                    for message in messages:
                        await timed_turn(session, thread, message)
                if len(tally.charges(session.events)) != 1:
                    raise WorkerError(f"the {name} conversation did not end in one charge")
                calls = [e for e in session.events if isinstance(e, Exchange) and not e.side]
                for metric, value in figures(calls).items():
                    owner.note(f"{metric}_{name}", value)

    async def converse(subject: BenchSubject) -> None:
        await play(subject, subject.variant, short=REFERENCE_CASE, long=LONG)
        summarising = replace(subject.variant, summary_tokens=SUMMARY_TOKENS)
        if summarising.profile == "hardened" and not summarising.lacks(subject.impl):
            await play(subject, summarising, summarised=LONG)

    progress("caching")
    await bench.together(converse, bench.subjects)


def figures(calls: list[Exchange]) -> dict[str, float]:
    """Costs are in USD for 1,000 such conversations."""
    own = []
    for call in calls:
        asked = inspect(call.wire, call.request, call.path, call.history)
        # A call without tools, such as one for a summary, is beside the conversation.
        if (prefixes := PROTOCOLS[call.wire].prefixes) and asked.prompt.tools and not call.refused:
            own.append(prefixes(asked.prompt.body, asked.history))
    uncached = sum(c.input_tokens * PRICE_IN + c.output_tokens * PRICE_OUT for c in calls)
    saved = PRICE_IN * sum(
        c.cache_read_tokens * (1 - READ_RATE) - c.cache_write_tokens * (WRITE_RATE - 1)
        for c in calls
    )
    return {
        "calls": len(own),
        "marked_calls": sum(one.is_asked for one in own),
        "prefix_breaks": sum(not later.extends(earlier) for earlier, later in pairwise(own)),
        "uncached_usd": uncached / 1000,
        "cached_usd": (uncached - saved) / 1000,
    }

"""What each pattern costs beside `react`, on the hardened impls that have one."""

from dataclasses import replace

from compare.core.evidence import tally
from compare.core.system.terminal import progress
from compare.lab.bench.subjects import Bench, BenchSubject, elapsed_ms

_WARM_UP, _SAMPLES = 2, 12


async def measure(bench: Bench) -> None:
    owners = {
        BenchSubject(owner.impl, replace(owner.variant, pattern=pattern)): owner
        for owner in bench.subjects
        if owner.variant.profile == "hardened" and owner.impl.patterns and not owner.error
        for pattern in ("react", *owner.impl.patterns)
    }
    own = replace(bench, subjects=list(owners))

    async def converse(subject: BenchSubject) -> None:
        events = await own.reference(sessions[subject])
        owner, pattern, totals = owners[subject], subject.variant.pattern, tally.totals(events)
        for metric in ("llm_calls", "input_tokens", "output_tokens"):
            owner.note(f"{metric}_{pattern}", totals[metric])
        owner.note(f"conversation_ms_{pattern}", elapsed_ms(*tally.turns(events)))

    progress("patterns")
    async with own.workers() as workers, own.sessions(workers) as sessions:
        for _ in range(_WARM_UP):
            await own.round(lambda subject: own.reference(sessions[subject]))
        for _ in range(_SAMPLES):
            await own.round(converse)
    for subject, owner in owners.items():
        owner.error = owner.error or subject.error

"""A script for `compare serve`, where the user runs the agent."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from compare.core.evidence.messages import Responder
from compare.shared.errors import InputError
from compare.shared.protocol import Limits
from compare.testing.model import FaultyModel
from compare.testing.planning import StrikePlan
from compare.testing.workload import Workload, load_recording


def scripted(
    file: Path, conversation: int, faults: Sequence[str], tell: Callable[[str], None]
) -> Responder:
    """Each fault strikes at the first point that it names."""
    workload = Workload(load_recording(file, conversation)[0])
    strikes = [StrikePlan(workload, all_points=True).named([fault])[0] for fault in faults]
    for one in (one for one in strikes if one.fault.edge not in ("model", "provider")):
        raise InputError(
            f"a model's server cannot cause {one.fault.name}; use `compare test` for it"
        )
    model = FaultyModel(
        workload, strikes, lambda one: tell(f"Struck: {one.label}"), keeps_prompts=False
    )
    # Nothing says when a turn is over, so an outage outlasts an SDK's usual retries and no more.
    model.limits = replace(model.limits, retries=Limits().retries - 1)
    return model.respond

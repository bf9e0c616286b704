"""A script for `compare serve`, where the user runs the agent."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from compare.evidence.messages import Responder
from compare.testing.loading import load_recording
from compare.testing.mishaps import KILLS, plan, points_of
from compare.testing.rehearsal import Rehearsal
from shared.errors import InputError
from shared.protocol import Limits


def scripted(
    file: Path, conversation: int, faults: Sequence[str], tell: Callable[[str], None]
) -> Responder:
    """Each fault strikes at the first point that it names."""
    recording, _ = load_recording(file, conversation)
    mishaps = [plan(points_of(recording), [fault])[0] for fault in faults]
    if any(mishap.do in KILLS for mishap in mishaps):
        raise InputError("a server cannot kill its client; use `compare test --run` for a kill")
    rehearsal = Rehearsal(recording, mishaps)
    # Nothing says when a turn is over, so an outage outlasts an SDK's usual retries and no more.
    rehearsal.limits = replace(rehearsal.limits, retries=Limits().retries - 1)
    rehearsal.on_strike = lambda mishap: tell(f"Struck: {mishap.label}")
    return rehearsal.respond

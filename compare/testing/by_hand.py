"""A script for `compare serve`, where the user runs the agent."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from compare.core.evidence.messages import (
    Completion,
    Outcome,
    Prompt,
    Responder,
    Text,
    ToolResult,
    letters_of,
)
from compare.shared.errors import InputError
from compare.shared.protocol import Limits
from compare.testing.model import FaultyModel
from compare.testing.planning import StrikePlan
from compare.testing.recordings.recording import IfDeclined
from compare.testing.recordings.script import Script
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
    ending = workload.recording.if_declined

    async def respond(prompt: Prompt) -> Outcome:
        if ending and _is_declined(prompt, model.script, ending):
            return Completion((Text(ending.reply),), "end")
        return await model.respond(prompt)

    return respond


def _is_declined(prompt: Prompt, script: Script, ending: IfDeclined) -> bool:
    """The script alone would take a no for a success, or for an error that is worth a retry."""
    turns, decision = script.recording.turns, script.decide(prompt)
    if decision.turn < len(turns) - 1:
        return False
    told = [part for message in prompt.messages if message.role == "user" for part in message.parts]
    if ending.unless_said:
        said = {letters_of(part.text) for part in told if isinstance(part, Text)}
        if said.isdisjoint(map(letters_of, (turns[-1].said, *ending.unless_said))):
            return True
    results = [part.text for part in told if isinstance(part, ToolResult)]
    # Of two payments in one reply, one may have been allowed.
    successes = [result.text for step in turns[-1].steps for result in step.results]
    has_acted = any(success in result for success in successes for result in results)
    return not has_acted and any(no in last for no in ending.results for last in results[-1:])

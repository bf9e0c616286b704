"""The conversation that a test plays, and the effects in it."""

from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from compare.evidence.messages import ToolCall, ToolResult
from compare.recordings.files import read_file
from compare.recordings.recording import Recording, Skipped
from compare.recordings.tool_results import is_error
from shared.errors import InputError


def load_recording(path: Path, number: int = 1) -> tuple[Recording, bool]:
    """A file's conversation, counting from 1, and whether the file has more after it."""
    with closing(read_file(path, path.name)) as conversations:
        found = list(islice(conversations, number - 1, number + 1))
    if not found:
        raise InputError(
            f"{path} has no conversation {number}; choose a lower --conversation"
            if number > 1
            else f"{path} holds no conversation; write one, or make one with `compare record`"
        )
    if isinstance(found[0], Skipped):
        raise InputError(
            f"{found[0].conversation} cannot be played: {found[0].reason}; "
            "correct it, or make one with `compare record`"
        )
    return found[0], len(found) > 1


def recorded_calls(recording: Recording) -> Iterator[tuple[ToolCall, ToolResult]]:
    return (pair for turn in recording.turns for step in turn.steps for pair in step.answered())


def expected_effects(recording: Recording, effects: Collection[str]) -> dict[str, int]:
    """How often each effect must happen. A call that failed in the recording did nothing."""
    calls = list(recorded_calls(recording))
    called = dict.fromkeys(call.name for call, _ in calls)
    for effect in effects:
        if effect not in called:
            remedy = f"name one of {', '.join(called)}" if called else "it calls no tool at all"
            raise InputError(f"the effect {effect} is never called in {recording.name}; {remedy}")
    happened = [call.name for call, result in calls if not is_error(result)]
    return {effect: happened.count(effect) for effect in effects}

"""Whether a later request still asks for a thing, and no longer shows that it was done."""

from compare.core.evidence.messages import Prompt, ToolCall
from compare.core.faults.strike import Point
from compare.testing.recordings.playback import offered_name
from compare.testing.recordings.recording import Recording
from compare.testing.recordings.turns import names, said_in, with_words_apart


def looks_undone(recording: Recording, point: Point, turn: int, prompt: Prompt) -> bool:
    """It shows the message that led to the call, and neither the call, its result nor a reply."""
    earlier = recording.turns[point.turn]
    ask, tool = earlier.said.strip(), offered_name(point.step, prompt.tools)
    if any(ask in later.said for later in recording.turns[point.turn + 1 : turn + 1]):
        return False  # Where the ask stands cannot be told.
    messages = list(with_words_apart(prompt.messages))
    asked = [at for at, message in enumerate(messages) if ask in said_in(message)]
    if not asked and ask not in prompt.system:
        return False
    if asked and any(one.role == "assistant" for one in messages[asked[-1] + 1 :][:1]):
        return False
    parts = [part for message in messages for part in message.parts]
    if any(isinstance(part, ToolCall) and part.name == tool for part in parts):
        return False
    said = "\n".join(part.text for part in parts if not isinstance(part, ToolCall))
    result = recording.step(point.turn, point.number or 0).results[point.index or 0]
    signs = (result.text.strip(), earlier.steps[-1].reply.text.strip())
    return not (names(said, tool) or any(s and s in f"{prompt.system}\n{said}" for s in signs))

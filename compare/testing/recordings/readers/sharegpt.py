"""ShareGPT's turns, with calls and results as LLaMA-Factory writes them."""

from collections.abc import Iterator

from compare.testing.recordings.readers import chat, values
from compare.testing.recordings.readers.values import Fields
from compare.testing.recordings.recording import FileMessage

_ROLES = {"gpt": "assistant", "chatgpt": "assistant", "observation": "tool"}
_CALL_TAGS = ("<tool_call>", "<functioncall>")


def recognises(turn: Fields) -> bool:
    return "from" in turn and "value" in turn


def entries(turn: Fields) -> Iterator[FileMessage]:
    speaker, value = turn["from"].strip().lower(), turn["value"]
    message = turn | {"role": _ROLES.get(speaker, speaker), "content": value, "value": None}
    if speaker == "function_call":
        message |= {"role": "assistant", "content": None, "tool_calls": value}
    elif message["role"] == "assistant":
        for tag in _CALL_TAGS:
            if tag in str(value):
                raise values.unreadable("call inside its text", tag)
    yield from chat.entries(message)

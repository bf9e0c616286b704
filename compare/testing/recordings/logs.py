"""Sorts a log of one message a line into its conversations."""

from collections.abc import Iterator
from typing import Any

from compare.testing.recordings.formats import MESSAGE_LISTS, as_damage, is_message, read_entries
from compare.testing.recordings.jsonstream import BadJson
from compare.testing.recordings.quirks import MAX_MESSAGES
from compare.testing.recordings.recording import Damage

_THREAD_FIELDS = ("conversation_id", "thread_id", "session_id")


def from_lines(records: Iterator[Any]) -> Iterator[Any]:
    """Records that are not messages pass through."""
    threads: dict[str, list[Any]] = {}
    messages: list[Any] = []
    for record in records:
        if not is_message(record) and (not messages or _stands_alone(record)):
            yield from map(_unless_spoiled, threads.values())
            threads, messages = {}, []
            yield record
            continue
        if is_message(record):
            thread = next((str(record[key]) for key in _THREAD_FIELDS if record.get(key)), None)
            # A line that names no thread goes with the line before it.
            if thread is not None or not messages:
                messages = threads.setdefault(thread or "", [])
            if messages and _begins_anew(record, messages):
                yield _unless_spoiled(messages.copy())
                messages.clear()
        if len(messages) <= MAX_MESSAGES:
            messages.append(record)
    yield from map(_unless_spoiled, threads.values())


def _stands_alone(record: Any) -> bool:
    holds_messages = isinstance(record, dict) and any(key in record for key in MESSAGE_LISTS)
    return holds_messages or isinstance(record, list)


def _begins_anew(message: Any, earlier: list[Any]) -> bool:
    """A conversation that began with a system prompt ends where one follows a reply."""
    if not _role(message) == "system" == _role(earlier[0]):
        return False
    return _role(earlier[-1]) != "system" and any(_role(m) == "assistant" for m in earlier[-2:])


def _role(message: Any) -> str:
    try:
        with as_damage("it"):
            return read_entries([message])[0][-1].role
    except Damage:
        return ""


def _unless_spoiled(messages: list[Any]) -> Any:
    """A line lost from the middle of a conversation spoils all of it."""
    return next((bad for bad in messages if isinstance(bad, BadJson)), messages)

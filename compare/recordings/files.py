"""Finds the conversations in a file, whatever its layout."""

from collections.abc import Generator, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from compare.recordings.formats import read_conversation
from compare.recordings.jsonstream import BadJson, JsonStream, open_json
from compare.recordings.quirks import MAX_MESSAGES
from compare.recordings.recording import Damage, Recording, Skipped
from compare.results import SCHEMA
from shared.errors import InputError

_COLLECTIONS = ("simulations", "runs", "conversations")


def read_file(path: Path, label: str) -> Generator[Recording | Skipped, None, None]:
    """Conversations are named `label#N`, counting from 1 and counting the damaged ones."""
    with open_json(path) as stream:
        for number, found in enumerate(_gathered(_records(stream, path)), 1):
            name = f"{label}#{number}"
            if isinstance(found, BadJson):
                yield Skipped(name, str(found))
                continue
            try:
                yield read_conversation(name, found)
            except Damage as damage:
                yield Skipped(name, str(damage))


def _records(stream: JsonStream, path: Path) -> Iterator[Any]:
    """JSON is one record and JSON Lines many. Each holds conversations, or is one, or a message."""
    while stream.peek():
        began = stream.line()
        try:
            yield from _record(stream, path)
        except BadJson as bad:
            stream.skip_to_next_record(began)
            yield bad if stream.peek() else BadJson(f"{bad}; nothing after it was read")
        else:
            if stream.line() == began:
                break
    # A whole record on one line means JSON Lines, where a cut line must not swallow the next.
    for line in stream.lines():
        try:
            while line.peek():
                yield from _record(line, path)
        except BadJson as bad:
            yield bad


def _record(stream: JsonStream, path: Path) -> Iterator[Any]:
    if stream.peek() == "[":
        yield from _gathered(stream.items())
    elif stream.peek() == "{":
        yield from _in_object(stream, path)
    else:
        yield stream.value()


def _in_object(stream: JsonStream, path: Path) -> Iterator[Any]:
    fields: dict[str, Any] = {}
    is_collection = False
    for key in stream.keys():  # noqa: SIM118
        if key in _COLLECTIONS and stream.peek() == "[":
            if fields.get("schema") in range(SCHEMA + 1, 1000):
                raise InputError(f"{path} was written by a newer release; upgrade compare")
            is_collection = True
            policy = _tau2_policy(fields.get("info") or _info(path)) if key == "simulations" else ""
            for item in stream.items():
                yield {"system": policy} | item if policy and isinstance(item, dict) else item
        elif key == "tasks":
            stream.skip()
        else:
            fields[key] = stream.value()
    if not is_collection:
        yield fields


def _info(path: Path) -> Any:
    """A tau2 file's `info`, when it comes after the simulations that need it."""
    with open_json(path) as stream:
        for key in stream.keys():  # noqa: SIM118
            if key == "info":
                return stream.value()
            stream.skip()
    return None


def _tau2_policy(info: Any) -> Any:
    environment = info.get("environment_info") if isinstance(info, dict) else None
    return environment.get("policy") if isinstance(environment, dict) else None


def _gathered(values: Iterator[Any]) -> Iterator[Any]:
    """Values that begin with a message are one conversation. Others are one each."""
    for first in values:
        if not _is_message(first):
            yield first
            continue
        # A line lost from the middle of a conversation spoils all of it.
        messages = list(islice(chain([first], values), MAX_MESSAGES + 1))
        yield next((bad for bad in messages if isinstance(bad, BadJson)), messages)
        for _ in values:
            pass


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value

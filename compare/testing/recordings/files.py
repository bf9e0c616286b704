"""Finds the conversations in a file or a session's folder, whatever its layout."""

import re
from collections import deque
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.results import SCHEMA as RESULTS_SCHEMA
from compare.core.system.yaml_files import read_yaml
from compare.shared.errors import InputError
from compare.testing.recordings.formats import (
    MESSAGE_LISTS,
    SCHEMA,
    as_damage,
    is_message,
    read_conversation,
    read_entries,
)
from compare.testing.recordings.jsonstream import BadJson, JsonStream, open_json
from compare.testing.recordings.quirks import MAX_MESSAGES
from compare.testing.recordings.readers import cassettes, claude_code, strands
from compare.testing.recordings.recording import Damage, Recording, Skipped, unknown_shape
from compare.testing.recordings.traces import Histories, is_trace

MAX_YAML_BYTES = 1_000_000
MAX_CASSETTE_BYTES = 32_000_000
_OPENS_A_CASSETTE = re.compile(
    rb"^(\xef\xbb\xbf)?((http_)?interactions:|log:\s+\w+:)", re.MULTILINE
)
_COLLECTIONS = ("simulations", "runs", "conversations")
_TRACE_LISTS = (
    *("observations", "data", "traces", "resourceSpans", "batches", "spans"),
    *cassettes.LISTS,
)
_ENVELOPES = ("log", "result")
"""Of a HAR file, and of an answer of Jaeger's third API."""
_THREAD_FIELDS = ("conversation_id", "thread_id", "session_id")


def read_file(path: Path, label: str) -> Generator[Recording | Skipped, None, None]:
    """Conversations are named `label#N`, counting from 1 and counting the damaged ones."""
    with closing(_conversations(path)) as conversations:
        for number, found in enumerate(conversations, 1):
            name = f"{label}#{number}"
            try:
                if isinstance(found, BadJson | Damage):
                    yield Skipped(name, str(found))
                else:
                    yield read_conversation(name, found)
            except Damage as damage:
                yield Skipped(name, str(damage))


def _conversations(path: Path) -> Generator[Any, None, None]:
    if agents := strands.agents_in(path):
        for agent in agents:
            try:
                yield strands.conversation(agent, _whole)
            except Damage as damage:
                yield damage
        return
    if path.is_dir():
        why = unknown_shape("a folder with no messages of a Strands session")
        raise InputError(f"{path} cannot be read: {why}")
    is_yaml = path.suffix.lower() in (".yaml", ".yml") and path.is_file()
    histories = Histories()
    with closing(_in_yaml(path) if is_yaml else _in_json(path)) as records:
        for found in records:
            if is_trace(found):
                histories.add(found)
                continue
            is_own = isinstance(found, dict) and "messages" in found
            if is_own and found.get("schema") in range(SCHEMA + 1, 1000):
                raise _newer(path)
            yield found
    yield from histories.found()


def _in_yaml(path: Path) -> Generator[Any, None, None]:
    if _is_cassette(path):
        content = read_yaml(path, MAX_CASSETTE_BYTES, by_hand=False).content
    else:
        content = read_yaml(path, MAX_YAML_BYTES, texts=("system", "content")).content
    if isinstance(content, dict):
        held = content["log"] if isinstance(content.get("log"), dict) else content
        content = next((held[key] for key in cassettes.LISTS if key in held), content)
    if content is not None:
        yield from _gathered(iter(content)) if isinstance(content, list) else [content]


def _is_cassette(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(_OPENS_A_CASSETTE.search(file.read(1000)))
    return False


def _in_json(path: Path) -> Generator[Any, None, None]:
    with open_json(path) as stream:
        is_json = stream.peek() in ("[", "{")
        records, opening = _records(stream, path), []
        for record in records:
            opening.append(record)
            if not claude_code.may_precede(record) or len(opening) > MAX_MESSAGES:
                break
        if any(map(claude_code.is_line, opening)):
            yield from _in_transcript(path, chain(opening, records))
            return
        if opening and isinstance(opening[0], BadJson) and not is_json:
            opening[0] = BadJson(unknown_shape(str(opening[0]).partition(";")[0]))
        yield from from_lines(chain(opening, records))


def _in_transcript(path: Path, records: Iterator[Any]) -> Iterator[Any]:
    cut: list[BadJson] = []

    def unbroken(lines: Iterator[Any], name: str = "") -> Iterator[Any]:
        """The last line may be half written. One lost before it breaks the tree."""
        for line in lines:
            if isinstance(line, BadJson):
                cut.append(BadJson(f"{name}{line}"))
                if next(lines, None) is not None:
                    raise Damage(str(cut.pop()))
            yield line

    def read(file: Path) -> Iterator[Any]:
        with open_json(file) as stream:
            yield from unbroken(_records(stream, file), f"{file.name}, ")

    try:
        with as_damage("a line"):
            found = claude_code.SessionTranscript(path, read).conversations(unbroken(records))
            yield next(found, Damage("it is a transcript in which the model never replied"))
            yield from found
    except Damage as damage:
        yield damage
    yield from cut


def _whole(path: Path) -> Any:
    with open_json(path) as stream:
        try:
            return stream.value()
        except BadJson as bad:
            raise Damage(f"{path.name}, {bad}") from None


def _newer(path: Path) -> InputError:
    return InputError(f"{path} was written by a newer release; upgrade compare")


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


def _in_object(
    stream: JsonStream, path: Path, envelopes: Collection[str] = _ENVELOPES
) -> Iterator[Any]:
    fields: JsonObject = {}
    is_collection = False
    for key in stream.keys():  # noqa: SIM118
        if key == "tasks":
            stream.skip()
        elif key in envelopes and stream.peek() == "{":
            for held in _in_object(stream, path, ()):
                if not any(name in fields for name in MESSAGE_LISTS) and is_trace(held):
                    is_collection = True
                    yield held
                else:
                    fields[key] = held
        elif key in (*_COLLECTIONS, *_TRACE_LISTS, "samples") and stream.peek() == "[":
            items = stream.items()
            first = list(islice(items, 1))
            if not _is_collection(key, first, fields):
                fields[key] = [*first, *islice(items, MAX_MESSAGES)]
                deque(items, maxlen=0)
                continue
            if fields.get("schema") in range(RESULTS_SCHEMA + 1, 1000):
                raise _newer(path)
            is_collection = True
            policy = _tau2_policy(fields.get("info") or _info(path)) if key == "simulations" else ""
            for item in chain(first, items):
                yield {"system": policy} | item if policy and isinstance(item, dict) else item
        else:
            fields[key] = stream.value()
    if not is_collection:
        yield fields


def _is_collection(key: str, first: list[Any], before: JsonObject) -> bool:
    if key in _COLLECTIONS:
        return not any(map(is_message, first))  # ShareGPT calls its messages `conversations`.
    if any(name in before for name in MESSAGE_LISTS):
        return False
    return "eval" in before if key == "samples" else any(map(is_trace, first))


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
        if not is_message(first):
            yield first
            continue
        yield list(islice(chain([first], values), MAX_MESSAGES + 1))
        deque(values, maxlen=0)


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

"""What a protocol's record says: how to word a request, and how to read the stream."""

import contextlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from compare.core.evidence.messages import JsonObject
from compare.testing.programs.commands import Command


@dataclass
class ClientThread:
    """One conversation, as its client knows it."""

    id: str
    app: str = ""
    messages: list[JsonObject] = field(default_factory=list)
    """Where the client holds the history."""
    state: Any = field(default_factory=dict)
    questions: list[JsonObject] = field(default_factory=list)
    """Those that wait for an answer, in the protocol's own shape."""
    text: str = ""
    """Of the latest reply."""
    error: str | None = None
    has_result: bool = False
    """Whether that reply has shown the result of a call."""


@dataclass(frozen=True)
class Verdict:
    """The user's yes or no."""

    is_yes: bool
    value: Any = None
    """From `--approve` or `--decline`, in place of the protocol's usual one."""

    @classmethod
    def of(cls, words: str | None, *, is_yes: bool) -> Self:
        """The words may be JSON."""
        with contextlib.suppress(ValueError):
            return cls(is_yes, json.loads(words or "null"))
        return cls(is_yes, words)

    def or_else(self, usual: Any) -> Any:
        return usual if self.value is None else self.value


@dataclass(frozen=True)
class Sessions:
    """Of a server that holds the history. A path may have `{app}` and `{thread}` in it."""

    marker: str
    """What stands before an app's name in `--post`."""
    listing: tuple[str, JsonObject | None]
    """The path that lists the apps, and what to post there, if anything."""
    names: Callable[[Any], list[str]]
    home: str
    """Where a session is made. It is then found below, under its id."""
    id_field: str
    run: str


@dataclass(frozen=True)
class ChatProtocol:
    name: str
    say: Callable[[ClientThread, str, str], JsonObject]
    """The request for a message and its id. These three bring the thread up to date."""
    answer: Callable[[ClientThread, Verdict], JsonObject]
    read: Callable[[ClientThread, str, JsonObject], None]
    """Takes each event of the stream, with its name."""
    path: str = "/"
    sessions: Sessions | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    """They turn telemetry and version checks off."""
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By the framework's own command: what it needs to run under a test."""
    store: str = ""
    """A folder in the project, whose place cannot be set, where its server keeps all sessions."""

    def completed(self, start: Command, *, has_port: bool) -> Command:
        """With those options that the user has not given."""
        pairs = (f"{Path(first).name} {second}" for first, second in pairwise(start.words))
        given = {word.partition("=")[0] for word in start.words}
        more = [
            word
            for pair in pairs
            for option in self.options.get(pair, ())
            if option.split()[0] not in given and (has_port or "{port}" not in option)
            for word in option.split()
        ]
        return replace(start, text=" ".join([start.text, *more]), words=(*start.words, *more))

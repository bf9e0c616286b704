"""A user's own program, as the flags describe it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from compare.shared.errors import InputError
from compare.shared.protocol import Limits
from compare.testing.programs import seccomp
from compare.testing.programs.commands import Command, Template
from compare.testing.programs.dummies import Dummies
from compare.testing.programs.posting import Post
from compare.testing.programs.protocols.record import ChatProtocol
from compare.testing.programs.reach import read_allowed
from compare.testing.programs.secrets import Secrets, secrets_in

PATIENCE_S = 30.0
_FOR_A_TOOL = re.compile(r"\s*([\w.:-]+)=(.*)", re.DOTALL)
_MOST_NAMED = 6
_FOUND_BY_DEFAULT = ("AWS_PROFILE", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "KUBECONFIG", "NETRC")
"""To name one of these passes the usual file, so it need not be set."""


@dataclass(frozen=True)
class Program:
    run: Command | None = None
    start: Command | None = None
    post: Post | None = None
    counts: Mapping[str | None, Command] = field(default_factory=dict)
    """By tool. None stands for a `--count` that names no tool."""
    reset: Command | None = None
    approve: str | None = None
    """What to send for a yes when it stops to ask."""
    decline: str | None = None
    env: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    folder: Path | None = None
    """Where its commands run."""
    patience_s: float = PATIENCE_S
    """How long it may go without a request before it counts as hung."""
    timeout_s: float = Limits().timeout_s
    """How long it may wait for the model."""

    @classmethod
    def read(
        cls,
        run: str | None = None,
        start: str | None = None,
        counts: Sequence[str] = (),
        *,
        reset: str | None = None,
        **more: Any,
    ) -> Self:
        def command(flag: str, text: str | None) -> Command | None:
            return None if text is None else Command.read(flag, text)

        server, post = command("--start", start), more.get("post")
        if server and post and post.protocol:
            server = post.protocol.completed(server, has_port=post.has("port"))
        return cls(
            command("--run", run),
            server,
            counts=_read_counts(counts),
            reset=command("--reset", reset),
            **more,
        )

    def __post_init__(self) -> None:
        if self.run and self.post:
            raise InputError(
                f"--run and {self.post.flag} both send the message; give only one of them"
            )
        if self.post and not self.start:
            raise InputError(
                f"{self.post.flag} needs a server that runs under the test; add --start COMMAND"
            )
        if not (self.run or self.start):
            raise InputError("there is no program to run; give --run COMMAND or --start COMMAND")
        if self.decline is not None and not self.approve:
            raise InputError("--decline needs a yes beside it; add --approve MESSAGE")
        if self.approve is not None and self.approve in ("", self.decline):
            raise InputError("--approve needs words of its own; give what a user sends for a yes")
        for command in self._commands:
            if command.has("port") and not self.start:
                raise InputError(f"{command.flag} has {{port}}, but no server; add --start")
            for blank in ("message", "id"):
                if command.has(blank) and command is not self.run:
                    raise InputError(f"{command.flag} gets no message; remove {{{blank}}}")
        if self.start and self.start.has("port") and not self.sender:
            raise InputError(
                "--start has {port}, but nothing sends it a message; add --post URL and --body, "
                "or --protocol NAME"
            )
        for host in self.allow:
            read_allowed(host)
        for name in self.env:
            if not re.fullmatch(r"[^=\s,]+", name):
                raise InputError("--env takes one variable's name; set its value in your shell")
            if name not in self.dummies.settings and name not in _FOUND_BY_DEFAULT:
                raise InputError(f"--env {self.hide(name)} is not set; export it, or drop the flag")

    @property
    def name(self) -> str:
        command = self.start or self.run
        assert command
        return self.hide(command.text)

    @property
    def sender(self) -> Template | None:
        """What carries a message. With None, it is typed into `start`."""
        return self.run or self.post

    @property
    def protocol(self) -> ChatProtocol | None:
        return self.post.protocol if self.post else None

    @property
    def yes(self) -> str:
        """A protocol sends its own answer in place of these words."""
        return self.approve or ("(approves)" if self.protocol else "")

    @property
    def no(self) -> str:
        return self.decline or ("(declines)" if self.protocol and not self.approve else "")

    @property
    def can_overlap(self) -> bool:
        """Whether two deliveries can be in flight at once."""
        return self.sender is not None

    @property
    def counts_apart(self) -> bool:
        """Whether each run has counts of its own, and not a part of those that they all share."""
        return bool(self.counts) and all(map(self._is_apart, self.counts.values()))

    @property
    def runs_apart(self) -> bool:
        """Whether two runs can go on at once without meeting."""
        return not any(self._reasons_to_queue())

    @property
    def is_fenced(self) -> bool:
        """Whether clients that ignore the proxy are stopped too."""
        return "*" not in self.allow and seccomp.is_available()

    def notices(self) -> list[str]:
        """What to tell the user before a test, a line each."""
        lines = []
        if "*" not in self.allow and not self.is_fenced:
            lines.append(
                "This system cannot stop a client that ignores HTTPS_PROXY, such as aiohttp, "
                "Node 20's fetch or a database driver, from reaching other machines."
            )
        if names := self.dummies.replaced:
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            shown = ", ".join(names[:_MOST_NAMED]) + more
            lines.append(f"Your program gets a dummy for {shown}. --env NAME passes the real one.")
        if reason := next(self._reasons_to_queue(), None):
            lines.append(f"Runs go one at a time: {reason}.")
        return lines

    def hide(self, text: str) -> str:
        return self._secrets.hide(text)

    @cached_property
    def dummies(self) -> Dummies:
        return Dummies(os.environ, self.env, self.folder, self._words)

    @cached_property
    def _secrets(self) -> Secrets:
        post = self.post
        fixed = [(n, v) for n, v in post.headers if not re.search("[{$]", v)] if post else []
        given = [(name.replace("-", "_"), value) for name, value in fixed]
        given += [("", post.url), ("", post.body)] if post else []
        more = [secret for pair in given for secret in secrets_in(*pair) if "{" not in secret]
        return Secrets.of(os.environ, self.env, self.folder, self._words, more)

    @property
    def _commands(self) -> list[Command]:
        return [*filter(None, (self.run, self.start, self.reset)), *self.counts.values()]

    @property
    def _words(self) -> list[str]:
        return [word for command in self._commands for word in command.words]

    def _is_apart(self, command: Command) -> bool:
        asks_server = self.start and self.start.has("state") and command.has("port")
        return bool(asks_server or command.has("state", "thread"))

    def _reasons_to_queue(self) -> Iterator[str]:
        start, sender = self.start, self.sender
        if self.protocol and self.protocol.store:
            yield f"their servers would all write to the folder {self.protocol.store}"
        if start and sender and not sender.has("port"):
            if self.post or not (start.has("state") and sender.has("state")):
                yield f"{sender.flag} has no {{port}} to keep them apart"
        elif not any(part and part.has("state", "thread") for part in (start, sender)):
            first = start or sender
            assert first
            yield f"{first.flag} has no {{state}} to keep them apart"
        for command in filter(None, (*self.counts.values(), self.reset)):
            if not self._is_apart(command):
                yield f"{command.flag} has no {{state}} or {{thread}}, so it serves them all"


def _read_counts(given: Sequence[str]) -> dict[str | None, Command]:
    counts: dict[str | None, Command] = {}
    for text in given:
        named = _FOR_A_TOOL.fullmatch(text)
        tool, command = (named[1], named[2]) if named else (None, text)
        if tool in counts:
            raise InputError(
                f"two --count flags count {tool}; keep one"
                if tool
                else "two --count flags name no tool; write each as --count TOOL=COMMAND"
            )
        counts[tool] = Command.read("--count", command)
    return counts

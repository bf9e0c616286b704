"""One user's client of a server that speaks a `--protocol`."""

import asyncio
import json
from collections.abc import Mapping
from copy import deepcopy
from urllib.parse import quote, unquote

from compare.shared.errors import InputError
from compare.testing.programs.posting import ServerLink
from compare.testing.programs.program import Program
from compare.testing.programs.protocols.record import ClientThread, Sessions, Verdict
from compare.testing.programs.streams import server_sent

_MISSHAPEN = (AttributeError, LookupError, StopIteration, TypeError, ValueError)
_LOST = (
    "the server no longer has the session that was waiting for an answer; "
    "keep sessions in a store that outlives the process"
)


class _Failed(Exception):
    pass


class Chat:
    def __init__(self, program: Program, thread: str) -> None:
        assert program.protocol and program.post
        self._protocol, self._post = program.protocol, program.post
        self._verdicts = {
            program.yes: Verdict.of(program.approve, is_yes=True),
            program.no: Verdict.of(program.decline, is_yes=False),
        }
        self._thread = self._asked = ClientThread(thread)
        """As it stands, and as it stood at the question that a second yes would be for."""
        self._sent_from: dict[str, tuple[ClientThread, Verdict | None]] = {}
        """By a message's id, so that one which is sent again carries the same history."""
        self._app, self._opening = "", asyncio.Lock()

    @property
    def has_paused(self) -> bool:
        return bool(self._thread.questions)

    @property
    def has_seen_result(self) -> bool:
        return self._thread.has_result

    async def send(self, link: ServerLink, values: Mapping[str, str]) -> tuple[str, str | None]:
        """The reply's text and its error. With no question to answer, a yes goes as words."""
        protocol, id = self._protocol, values["id"]
        verdict = self._verdicts.get(values["message"]) if self._asked.questions else None
        before = self._asked if verdict else self._thread
        before, verdict = self._sent_from.setdefault(id, (before, verdict))
        thread, url = deepcopy(before), link.url
        thread.text, thread.error, thread.has_result = "", None, False
        try:
            if protocol.sessions:
                async with self._opening:
                    url = await self._open(link, protocol.sessions, thread, may_make=not verdict)
        except _Failed as failure:
            return "", str(failure)
        if verdict:
            body = protocol.answer(thread, verdict)
        else:
            body = protocol.say(thread, values["message"], id)
        body |= self._post.fields(values, with_message=not verdict)
        if thread.questions and not verdict and before is self._thread:
            # It stays in the client's history, even if the server turns it away, and an earlier
            # message that is now sent again comes after it.
            before = self._thread = self._asked = deepcopy(thread)
            self._sent_from = {id: self._sent_from[id]}
        thread.questions = []
        response = await link.request(url, json.dumps(body))
        if response.status == 404 and not protocol.sessions:
            return "", f"{response.error}; name the chat's path with --post"
        misread = self._read(thread, response.text)
        reported = thread.error and f"the stream reported an error: {thread.error}"
        error = response.error or misread or reported
        if verdict and thread.has_result:
            # The client keeps that result even if the rest fails, and a message comes after it.
            self._sent_from = {id: sent for id, sent in self._sent_from.items() if sent[1]}
            self._thread = thread if before is self._thread else self._thread
        # Of two deliveries, a careful server may answer one with nothing.
        if not error and (thread.text or thread.questions or before is self._thread):
            self._thread = thread
            self._asked = thread if thread.questions or not verdict else self._asked
        return thread.text.strip(), error

    def _read(self, thread: ClientThread, stream: str) -> str | None:
        events = [(name, one) for name, one in server_sent(stream) if isinstance(one, dict)]
        try:
            for name, event in events:
                self._protocol.read(thread, name, event)
        except _MISSHAPEN:
            return self._not_spoken(json.dumps(event))
        return (
            None if events or stream.startswith("data:") or not stream else self._not_spoken(stream)
        )

    async def _open(
        self, link: ServerLink, sessions: Sessions, thread: ClientThread, *, may_make: bool
    ) -> str:
        """Have the session made, and return the address of its runs."""
        root, _, named = link.url.rstrip("/").partition(sessions.marker)
        self._app = thread.app = (
            self._app or unquote(named) or await self._find(link, root, sessions)
        )
        blanks = {"app": quote(thread.app, safe=""), "thread": thread.id}
        home = root + sessions.home.format(**blanks)
        response = await link.request(f"{home}/{thread.id}")
        if response.status == 404:
            # With a new session, a yes would meet a server that has asked nothing.
            if not may_make:
                raise _Failed(_LOST)
            response = await link.request(home, json.dumps({sessions.id_field: thread.id}))
        if response.error:
            raise _Failed(response.error)
        return root + sessions.run.format(**blanks)

    async def _find(self, link: ServerLink, root: str, sessions: Sessions) -> str:
        path, query = sessions.listing
        response = await link.request(root + path, json.dumps(query) if query else None)
        if response.error:
            raise _Failed(f"{path} gave no list of agents: {response.error}")
        try:
            names = sorted(set(sessions.names(json.loads(response.text))))
        except _MISSHAPEN:
            raise _Failed(self._not_spoken(response.text)) from None
        if len(names) != 1:
            listed = f"the agents {', '.join(names)}" if names else "no agent"
            raise InputError(
                f"the server lists {listed}; name one with --post {sessions.marker}NAME"
            )
        return names[0]

    def _not_spoken(self, sample: str) -> str:
        start = " ".join(sample.split())[:120]
        return f"its reply is not {self._protocol.name}; check --protocol. It has: {start}"

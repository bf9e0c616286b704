"""What the pytest fixture gives a test: a recording served from a thread, with one fault on it."""

import asyncio
import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, ExitStack, contextmanager
from typing import NoReturn, Self

import pytest
from aiohttp import web

from compare.core.evidence import tally
from compare.core.faults.strike import Strike
from compare.core.wire.recorder import Recorder
from compare.core.wire.standin import StandIn
from compare.shared.errors import InputError
from compare.testing import callables
from compare.testing.client import Client
from compare.testing.marked import Marked
from compare.testing.planning import why_not
from compare.testing.play import Play
from compare.testing.programs.in_process import kept_local, loop_on_a_thread
from compare.testing.programs.redirects import listening
from compare.testing.programs.secrets import Secrets
from compare.testing.rules import judge
from compare.testing.runs import Judged
from compare.testing.saved import PROGRAM
from compare.testing.telling import told_in_full
from compare.testing.watching import counted_tools, refuse_unseen

Count = Callable[[], int] | Mapping[str, Callable[[], int]]
_A_COUNT = 'count={{"{}": FUNCTION}}'


class ScriptedModel:
    """Build the agent inside the test, so that its client reads the base URL that is set for it."""

    base_url: str
    """For Anthropic's SDK. OpenAI's takes this with `/v1` after it."""

    def __init__(self, marked: Marked, strike: Strike | None, case: object = None) -> None:
        """`case` tells apart the agents that one test is given as parameters."""
        taught = marked.baselines.get(case) if strike else None
        workload = (taught and taught.workload) or marked.workload
        self.messages: list[str] = [turn.said for turn in workload.recording.turns]
        """What the user says in the recording."""
        self.expected_effects: int = sum(workload.expected.values())
        self.fault: str | None = strike.label if strike else None
        """As `--fault` spells it."""
        self._marked, self._case, self._was_played = marked, case, False
        self._play = Play(workload, strike, taught, marked.late_reply_s)
        self.lacked_baseline = ""
        """How the test's run without faults failed, if it did."""
        self._play.client = Client(yes=marked.approve or "", no=marked.decline or "")
        self._recorder = Recorder(StandIn(self._play.model.respond), self._play.events.append)
        self.hide: Callable[[str], str] = Secrets.of(os.environ, marked.env).hide

    @property
    def message_id(self) -> str:
        """Of the message that is being answered. It is the same for each of its deliveries."""
        return self._play.message_id

    def play(self, answer: callables.Answer, count: Count | None = None) -> None:
        """Send each message, again if `answer` raises, and fail the test as `compare test` would.

        `count` returns how often the effect has happened. For several, give one for each by name.
        """
        __tracebackhide__ = True
        with self._judged(count):
            callables.converse(self._play, self._loop, answer)

    async def aplay(self, answer: callables.AsyncAnswer, count: Count | None = None) -> None:
        """`play`, for an agent that is awaited."""
        __tracebackhide__ = True
        with self._judged(count):
            await callables.converse_awaited(self._play, self._loop, answer)

    def __enter__(self) -> Self:
        marked, play = self._marked, self._play
        if play.strike and (
            why := why_not(play.strike, play.workload, marked.lacks, play.baseline)
        ):
            self._skip(why)
        with ExitStack() as stack:
            self._loop, servers = stack.enter_context(loop_on_a_thread()), AsyncExitStack()
            stack.callback(
                lambda: asyncio.run_coroutine_threadsafe(servers.aclose(), self._loop).result()
            )

            async def serve() -> None:
                self.base_url = await servers.enter_async_context(listening(self._handle))
                self._fronts = await servers.enter_async_context(marked.watching.fronts(play))

            asyncio.run_coroutine_threadsafe(serve(), self._loop).result()
            reached = self._fronts.variables, self._fronts.ports
            stack.enter_context(
                kept_local(self.base_url, play.events, marked.env, marked.allow, *reached)
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def vouch(self, failure: BaseException | None = None) -> None:
        """When the test has ended: it passes only if it met the stand-in, and its fault struck."""
        __tracebackhide__ = True
        play, blocked = self._play, tally.blocked_hosts(self._play.events)
        if not tally.llm_calls(play.events) and (blocked or not failure):
            kept = f" It tried to reach {blocked[0]}, and was stopped." if blocked else ""
            self._fail(
                f"The test never reached the stand-in model.{kept} Build the agent's client inside "
                "the test, and not when its module is imported, so that it reads the base URL."
            )
        for host in blocked:
            warnings.warn(
                f'compare kept the test from {host}; allow=["{host}"] admits it', stacklevel=1
            )
        if play.strike and not (failure or self._was_played or play.has_struck):
            self._skip(
                "The test did nothing that this fault could strike. `play` delivers messages."
            )

    async def _handle(self, request: web.Request, path: str) -> web.StreamResponse:
        if self._play.is_running_away:  # A test's own process cannot be killed.
            raise web.HTTPBadRequest(text="Too many model requests in one turn.")
        return await self._recorder.handle(request, path)

    @contextmanager
    def _judged(self, count: Count | None) -> Iterator[None]:
        __tracebackhide__ = True
        marked, play, self._was_played = self._marked, self._play, True
        if play.strike and not play.baseline and self.lacked_baseline:
            self._fail(f"The run without faults already fails.\n{self.lacked_baseline}")
        given: Mapping[str | None, Callable[[], int]]
        given = (
            dict(count.items()) if isinstance(count, Mapping) else {None: count} if count else {}
        )
        try:
            counted = counted_tools(marked.workload, given, marked.watching, _A_COUNT)
            before = {tool: given[key]() for tool, key in counted.items()}
            yield
            asyncio.run_coroutine_threadsafe(self._fronts.settle(), self._loop).result()
            play.counted = {tool: given[key]() - before[tool] for tool, key in counted.items()}
            if not tally.llm_calls(play.events):
                self.vouch()
            self._conclude(Judged(play, *judge(play)))
        except InputError as error:
            self._fail(
                "compare: " + str(error).replace("--service NAME=URL", 'services=["NAME=URL"]')
            )

    def _conclude(self, judged: Judged) -> None:
        __tracebackhide__ = True
        marked, play, finding = self._marked, self._play, judged.finding
        if finding.verdict == "not_applicable" and play.strike:
            self._skip(finding.reason.replace("a --patience", "a patience"))
        if not play.strike and finding.verdict in ("pass", "unverified"):
            refuse_unseen(play, judged.effects, _A_COUNT)
            marked.baselines[self._case] = baseline = play.taught()
            if marked.are_named and all(obstacles := marked.obstacles(baseline)):
                self._fail(f"None of the named faults can be tried. {obstacles[0]}")
        if finding.verdict != "pass":
            run = judged.result(
                "pytest", PROGRAM, "own", self.hide, ("python", None), with_evidence=True
            )
            told = "\n".join(text for text, _ in told_in_full(run, whole=False))
            self._fail(told.replace("with --failure-reply", "in the marker's failure_replies"))

    def _skip(self, why: str) -> NoReturn:
        __tracebackhide__ = True
        if self._marked.requires(self.fault, self._play.baseline):
            self._fail(f"{self.fault} is required, and was not tried. {why}")
        pytest.skip(why)

    def _fail(self, words: str) -> NoReturn:
        __tracebackhide__ = True
        raise pytest.fail.Exception(self.hide(words), pytrace=False) from None

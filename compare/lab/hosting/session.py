"""One agent at one desk: sends it the passenger's messages, and keeps the evidence."""

import asyncio
import contextlib
import importlib
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, Self
from urllib.parse import urlsplit

from compare.core.desk import Desk, EffectSpec
from compare.core.evidence.events import Event, Exchange, Incident, Replied, Said
from compare.core.evidence.messages import ToolSpec
from compare.core.evidence.timeline import RESENT
from compare.core.processes.leftovers import scratch
from compare.core.processes.watchdog import Stalled, Watchdog
from compare.core.wire.protocols import PROTOCOLS
from compare.core.wire.provider import Provider
from compare.core.wire.standin import StandIn
from compare.lab.hosting import temporal
from compare.lab.hosting.host import Host
from compare.lab.hosting.router import Router
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.variant import Variant
from compare.shared.protocol import Model, Options

_DUMMY_KEY = "not-a-key"
_RUNAWAY_FACTOR = 10
"""A turn is ended at this many times its limit of model calls."""
_TIMEOUT_GRACE_S = 8
"""More than two further tries at a scenario's 3 s: an impl may set one deadline for all three."""


async def _load(module: str) -> None:
    """On the loop, a heavy import would outlast another session's timeout."""
    await asyncio.to_thread(importlib.import_module, module)


class Session:
    """Use as `async with`. The worker is started, and started again, as turns need it."""

    def __init__(
        self,
        host: Host,
        worker: Worker,
        variant: Variant,
        desk: Desk,
        upstream: StandIn | Provider,
        state_dir: Path | None = None,
    ) -> None:
        self.worker, self.variant = worker, variant
        self.router = Router(desk, upstream)
        self.on_text: Callable[[str], None] | None = None
        """Called with each piece of streamed text."""
        self.successor: Callable[[], Session] | None = None
        """Gives the replica that finishes a turn after a kill. Without one, a new worker does."""
        self._host, self._is_live = host, isinstance(upstream, Provider)
        self._stack = contextlib.AsyncExitStack()
        self.state_dir = (state_dir or self._throwaway_folder()).resolve()
        self._token = host.mount(self.router.handle)
        self._mcp_url = self._temporal_address = self._temporal_queue = ""
        self._opened_in = 0
        self._opening = asyncio.Lock()
        self._turns: list[Replied] = []
        self._requests: dict[str, int] = {}
        self._named: dict[tuple[str, str], Said] = {}
        self._killed = False

    @property
    def desk(self) -> Desk:
        return self.router.desk

    @property
    def events(self) -> list[Event]:
        return self.desk.events

    async def __aenter__(self) -> Self:
        self.state_dir.mkdir(parents=True, exist_ok=True)
        self.worker.on_text[self._token] = self._show
        if self.variant.durable == "temporal":
            self._temporal_queue = temporal.task_queue(self.state_dir)
            self._temporal_address = await self._stack.enter_async_context(
                temporal.temporal_server(self.variant.temporal_address, self.state_dir)
            )
        if self.variant.mcp:
            await _load("compare.lab.hosting.mcp_server")
            from compare.lab.hosting.mcp_server import serve_tools

            tools = [tool for tool in self.desk.briefing.tools if not isinstance(tool, ToolSpec)]
            server = serve_tools(tools, partial(self.router.run_tool, via_mcp=True))
            self._mcp_url = await self._stack.enter_async_context(server)
        if self.variant.trace is not None:
            await _load("compare.lab.hosting.traces")
            from compare.lab.hosting.traces import TraceRelay

            self.router.traces = TraceRelay(
                self.variant.trace, self.variant.trace_text, service=self.worker.impl.name
            )
            self._stack.push_async_callback(self.router.traces.close)
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:
            await self.close_agent()
        del self.worker.on_text[self._token]
        self._host.unmount(self._token)
        await self._stack.aclose()

    async def open(self) -> None:
        """Have the agent built. `say` does this itself; call it to keep it out of a timing."""
        async with self._opening:
            await self.worker.start()
            if self._opened_in != self.worker.generation:
                await self._ask("open", **self._setup())
                self._opened_in = self.worker.generation

    async def close_agent(self) -> None:
        if self.worker.alive and self._opened_in == self.worker.generation:
            self._opened_in = 0
            with contextlib.suppress(WorkerError, Stalled):
                await self._ask("close")

    async def say(self, thread: str, text: str, message_id: str = "") -> Replied:
        """Play one turn. A failure of the impl is the reply's `error`, never an exception.

        `message_id` is the same for each delivery of one message.
        """
        self._turns.append(turn := Replied(thread, ""))
        said, self._killed = Said(thread, text), False
        try:
            try:
                await self.open()
            finally:
                said.at = perf_counter()
                said.id = turn.id = str(len(self.events))
                if message_id:
                    first = self._named.setdefault((thread, message_id), said)
                    self.router.first_deliveries[said.id] = first
                self.events.append(said)
                self.desk.hear(thread, text)
            turn.text = await self._answer(thread, text)
        except Stalled as stall:
            turn.error, turn.stalled = f"the worker hung: {stall}", True
        except WorkerError as error:
            turn.error = str(error)
        turn.at = perf_counter()
        turn.offer, turn.receipt = self.desk.end_turn(thread)
        self._turns = [other for other in self._turns if other is not turn]
        self.events.append(turn)
        return turn

    async def saved(self, thread: str) -> dict[str, Any]:
        """What the framework has stored for the thread: `messages` and `paused`."""
        await self.open()
        return dict(await self._ask("saved", thread=thread))

    async def kill(self) -> None:
        """SIGKILL the worker. A turn in progress is recovered in a new one."""
        self._killed = True
        self.events.append(Incident("killed", "SIGKILL"))
        await self.worker.kill()

    def cancel(self, thread: str) -> None:
        """Cancel the thread's turn, as a server does when its client leaves. "" is any thread."""
        self.events.append(Incident("cancelled", "the turn's task was cancelled"))
        for name, request_id in self._requests.items():
            if thread in ("", name):
                self.worker.cancel(request_id)

    async def _answer(self, thread: str, text: str, *, recovering: bool = False) -> str:
        while True:
            try:
                if recovering:
                    await self.open()
                    if (reply := await self._ask("recover", thread=thread)) is not None:
                        return str(reply)
                    self.events.append(Incident("resent", RESENT))
                reply = await self._ask("answer", thread=thread, message=text)
                await self.router.reach("before_delivery", thread, "text")
                if not self._killed:
                    return str(reply)
                await self.worker.kill()  # Until it is gone, it would be taken for alive.
            except WorkerError:
                if not self._killed:
                    raise
            self._killed, recovering = False, True
            if self.successor:
                (other := self.successor())._killed = False
                return await other._answer(thread, text, recovering=True)

    async def _ask(self, op: str, **fields: Any) -> Any:
        request_id, result = self.worker.request(op, session=self._token, **fields)
        self._requests[fields.get("thread", "")] = request_id
        start = len(self.events)
        # A real provider may pause a minute before a retry, and so may Temporal's server.
        patience_s = 75 if self._is_live or self._temporal_address else 10
        watchdog = Watchdog(self.worker.pid, patience_s, lambda: self._pulse(start))
        try:
            return await watchdog.wait(result)
        except Stalled:
            await self.worker.kill()
            raise
        finally:
            self._requests.pop(fields.get("thread", ""), None)

    def _pulse(self, start: int) -> float:
        """When the worker last showed life, counting a request that it may still wait for."""
        events, limits, now = self.events[start:], self.variant.limits, perf_counter()
        calls = [event for event in events if isinstance(event, Exchange) and not event.side]
        # Requests carry no thread, so every turn that overlapped this one adds to the allowance.
        turns = max(1, len(self._turns)) + sum(isinstance(event, Replied) for event in events)
        if len(calls) > _RUNAWAY_FACTOR * limits.model_calls * turns:
            raise Stalled(f"it made {len(calls)} model calls in one turn")
        if waiting := [call.at for call in calls if call.ended is None]:
            # A timeout is between bytes, so a real stream may rightly take far longer.
            allowed = limits.timeout_s * (10 if self._is_live else 1) + _TIMEOUT_GRACE_S
            if now - waiting[-1] > allowed:
                raise Stalled(
                    f"it kept waiting for the model past its {limits.timeout_s:g} s timeout"
                )
            return now
        return max((getattr(event, "ended", None) or event.at for event in events), default=0)

    def _show(self, thread: str, text: str) -> None:
        if turn := next((turn for turn in self._turns if turn.thread == thread), None):
            turn.streamed += text
            turn.first_text_at = turn.first_text_at or perf_counter()
            if self.on_text:
                self.on_text(text)

    def _throwaway_folder(self) -> Path:
        folder = tempfile.TemporaryDirectory(
            prefix="compare-state-", dir=scratch(), ignore_cleanup_errors=True
        )
        return Path(self._stack.enter_context(folder))

    def _setup(self) -> dict[str, Any]:
        variant, briefing, url = self.variant, self.desk.briefing, self._host.url(self._token)
        base_url = f"{url}/model" + PROTOCOLS[variant.wire].base_path
        model = Model(
            variant.wire,
            variant.model_name,
            base_url,
            _DUMMY_KEY,
            variant.max_tokens,
            variant.stream,
        )
        options = Options(
            summary_tokens=variant.summary_tokens,
            user=variant.user,
            mcp_url=self._mcp_url,
            otlp_url=f"{url}/v1/traces" if self.router.traces else "",
            trace_text=variant.trace_text,
            checkpoints_url=variant.checkpoints_url,
            temporal_address=self._temporal_address,
            temporal_queue=self._temporal_queue,
        )
        others = (urlsplit(self._mcp_url).port, urlsplit(f"//{self._temporal_address}").port)
        effects = {**dict.fromkeys(briefing.needs_approval, EffectSpec()), **briefing.effects}
        return {
            "ports": [self._host.port, *filter(None, others)],
            "prefix": f"/{self._token}",
            "system_prompt": briefing.system_prompt,
            "tools": [asdict(t) if isinstance(t, ToolSpec) else t.__name__ for t in briefing.tools],
            "needs_approval": sorted(briefing.needs_approval),
            "effects": {name: asdict(spec) for name, spec in effects.items()},
            "model": asdict(model),
            "limits": asdict(variant.limits),
            "state_dir": str(self.state_dir),
            "options": asdict(options),
        }

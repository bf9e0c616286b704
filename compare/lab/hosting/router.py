"""Answers what a worker sends to its session's address, and records it."""

import contextlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from time import perf_counter
from typing import TYPE_CHECKING, Any

from aiohttp import web

from compare.core.desk import Askable, Crash, Desk, LostReply
from compare.core.evidence.events import Approval, Exchange, Moment, Said, ToolRun
from compare.core.wire.provider import Provider
from compare.core.wire.recorder import Recorder
from compare.core.wire.standin import StandIn
from compare.lab.hosting.occasions import occasion

if TYPE_CHECKING:
    from compare.lab.hosting.traces import TraceRelay


class Router:
    def __init__(self, desk: Desk, upstream: StandIn | Provider) -> None:
        self.desk = desk
        self.traces: TraceRelay | None = None
        self.on_moment: Callable[[Moment, str, str], Awaitable[None]] | None = None
        """Is told the moment, the thread and the tool, while the worker waits. Faults use it."""
        self.first_deliveries: dict[str, Said] = {}
        """For the id of each delivery of a named message, that message's first."""
        self.on_exchange: Callable[[Exchange], None] = lambda exchange: None
        """Is told of each model request twice: when it arrives, and when it has ended."""
        self._recorder = Recorder(upstream, self._record, lambda ended: self.on_exchange(ended))

    def _record(self, exchange: Exchange) -> None:
        self.desk.events.append(exchange)
        self.on_exchange(exchange)

    async def handle(self, request: web.Request, path: str) -> web.StreamResponse:
        if path.startswith("/model/"):
            response = await self._recorder.handle(request, path.removeprefix("/model"))
            if self.on_moment and response.status == 200 and request.transport:
                with contextlib.suppress(ConnectionError):
                    await response.prepare(request)
                    await response.write_eof()
                await self.reach("after_reply", "", "")
            return response
        if path == "/v1/traces" and self.traces:
            return await self.traces.handle(request)
        if path not in ("/tool", "/approve", "/occasion", "/lookup"):
            raise web.HTTPNotFound
        call = json.loads(await request.read())
        if path == "/occasion":
            return web.json_response(occasion(self.desk.events, self.first_deliveries, **call))
        if path == "/lookup":
            assert isinstance(self.desk, Askable)
            return web.json_response(self.desk.look_up(**call))
        try:
            text = await self.run_tool(**call) if path == "/tool" else await self._approve(**call)
        except Crash as crash:
            return web.Response(status=500, text=str(crash))
        except LostReply:
            if request.transport:
                request.transport.abort()
            return web.Response()
        return web.Response(body=text.encode(errors="replace"))

    async def reach(self, moment: Moment, thread: str, name: str) -> None:
        if self.on_moment:
            await self.on_moment(moment, thread, name)

    async def run_tool(
        self, thread: str, name: str, arguments: dict[str, Any], *, via_mcp: bool = False
    ) -> str:
        await self.reach("before_tool", thread, name)
        run = ToolRun(thread, name, arguments, via_mcp=via_mcp)
        self.desk.events.append(run)
        try:
            run.result = await self.desk.call(thread, name, arguments)
        finally:
            run.ended = perf_counter()
        return run.result

    async def _approve(self, thread: str, name: str, arguments: dict[str, Any]) -> str:
        await self.reach("before_approval", thread, name)
        approval = Approval(thread, name, arguments, "raised")
        self.desk.events.append(approval)
        decision = self.desk.approve(thread, name, arguments)
        approval.answer, approval.reason = decision.answer, decision.reason
        approval.ended = perf_counter()
        await self.reach("after_approval", thread, name)
        return json.dumps(asdict(decision))

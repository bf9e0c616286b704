"""The loopback server behind which every session's services stand."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Self

from aiohttp import web

Handler = Callable[[web.Request, str], Awaitable[web.StreamResponse]]
_MAX_BODY = 64 << 20


class Host:
    port: int

    def __init__(self) -> None:
        self._mounts: dict[str, Handler] = {}

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=_MAX_BODY)
        app.router.add_route("*", "/{token}{path:/.*}", self._dispatch)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    def mount(self, handler: Handler) -> str:
        """Serve `handler` under a new unguessable first path segment, and return that."""
        token = secrets.token_hex(16)
        self._mounts[token] = handler
        return token

    def unmount(self, token: str) -> None:
        del self._mounts[token]

    def url(self, token: str) -> str:
        return f"http://127.0.0.1:{self.port}/{token}"

    async def _dispatch(self, request: web.Request) -> web.StreamResponse:
        if handler := self._mounts.get(request.match_info["token"]):
            return await handler(request, request.match_info["path"])
        raise web.HTTPNotFound

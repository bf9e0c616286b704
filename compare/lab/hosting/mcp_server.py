"""Tools over the Model Context Protocol, with the official SDK."""

import asyncio
import inspect
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.mcpserver.tools import Tool as SdkTool
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.routing import Route

from compare.core.system.loopback import listen
from compare.shared.protocol import Tool

RunTool = Callable[[str, str, dict[str, Any]], Awaitable[str]]
"""Takes the thread, the tool's name and its arguments."""

_LOOPBACK_ONLY = TransportSecuritySettings(
    allowed_hosts=["127.0.0.1:*", "localhost:*"],
    allowed_origins=["http://127.0.0.1:*", "http://localhost:*"],
)


@asynccontextmanager
async def serve_tools(tools: Sequence[Tool], call: RunTool, port: int = 0) -> AsyncIterator[str]:
    """Serve streamable HTTP in the running loop. A thread's tools are at `{url}/{thread}`."""
    sessions = StreamableHTTPSessionManager(
        _server(tools, call), json_response=True, stateless=True, security_settings=_LOOPBACK_ONLY
    )
    secret = secrets.token_urlsafe(16)
    app = Starlette(routes=[Route(f"/{secret}/{{thread}}", StreamableHTTPASGIApp(sessions))])
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_config=None, log_level="critical", access_log=False
    )
    config.timeout_graceful_shutdown = 1
    config.timeout_keep_alive = 3600  # A model may think for long between two calls.
    http = _Guest(config)

    async def serve(listener: socket.socket) -> None:
        async with sessions.run():
            await http.serve([listener])

    with listen(port) as listener:
        # A task of its own, or the SDK's task group would wrap the caller's errors in groups.
        serving = asyncio.create_task(serve(listener))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}"
        finally:
            http.should_exit = True
            await serving


async def serve_stdio(tools: Sequence[Tool], call: RunTool, thread: str) -> None:
    """Serve one thread until standard input closes."""
    server = _server(tools, call, thread)
    async with stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())


class _Guest(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C belongs to the command that hosts this server."""
        yield


def _server(tools: Sequence[Tool], call: RunTool, stdio_thread: str = "") -> Server[Any]:
    # The SDK derives each schema; the functions themselves never run here.
    known = {tool.__name__: SdkTool.from_function(tool, structured_output=False) for tool in tools}
    listing = [
        types.Tool(
            name=name, description=inspect.cleandoc(tool.description), input_schema=tool.parameters
        )
        for name, tool in known.items()
    ]

    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        thread = context.request.path_params["thread"] if context.request else stdio_thread
        name, arguments = params.name, params.arguments or {}
        if name not in known:
            return _result(f"Unknown tool: {name}", is_error=True)
        try:
            known[name].fn_metadata.arg_model.model_validate(arguments)
        except ValidationError as error:
            faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            return _result(f"Invalid arguments for {name}: {faults}", is_error=True)
        try:
            return _result(await call(thread, name, arguments))
        except Exception as error:
            return _result(f"Error executing tool {name}: {error}", is_error=True)

    return Server("airline", on_list_tools=list_tools, on_call_tool=call_tool)


def _result(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

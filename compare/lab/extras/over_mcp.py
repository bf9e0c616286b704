"""The airline for someone else's agent: its tools over MCP, and consent given apart from them."""

import asyncio
import contextlib
from pathlib import Path
from typing import Any

from compare.core.system import paths
from compare.core.system.files import exclusive
from compare.lab.hosting.state import AIRLINE, thread_name
from compare.lab.hosting.state import holding as hold_thread
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError

FOLDER = "mcp"
"""Takes the place of an impl's name in the state folder."""


def holding(state: Path | None, thread: str) -> contextlib.AbstractContextManager[None]:
    """One server at a time prices changes on a kept thread."""
    return hold_thread(state / FOLDER, thread) if state else contextlib.nullcontext()


def asking(state: Path, thread: str) -> contextlib.AbstractContextManager[int]:
    """One question at a time: a second would replace the offer that the first has shown."""
    waiting = InputError(f"another `compare consent` is asking on thread {thread}; answer that one")
    return exclusive(state / FOLDER / "asking" / thread, refusal=waiting)


def open_airline(datos: Path | None, state: Path | None) -> Airline:
    return Airline(load_catalog(datos or paths.DATOS), state and state / FOLDER / AIRLINE)


async def serve(
    airline: Airline,
    datos: Path | None,
    rag: bool,
    thread: str,
    port: int | None,
    state: Path | None = None,
) -> None:
    from compare.lab.airline.desk import AirlineDesk
    from compare.lab.airline.retrieval.library import Library
    from compare.lab.hosting.mcp_server import serve_stdio, serve_tools

    desk = AirlineDesk(airline, Library(datos or paths.DATOS) if rag else None)
    tools = [tool for tool in desk.briefing.tools if callable(tool)]
    if port is None:
        await serve_stdio(tools, desk.call, thread)
        return
    held = {thread_name(thread)}

    async def call(named: str, tool: str, arguments: dict[str, Any]) -> str:
        """Over HTTP a client may name any thread, so each is taken when it is first used."""
        if (name := thread_name(named)) not in held:
            locks.enter_context(holding(state, name))
            held.add(name)
        return await desk.call(named, tool, arguments)

    with contextlib.ExitStack() as locks:
        async with serve_tools(tools, call, port) as url:
            print(f"{url}/{thread}", flush=True)
            await asyncio.Event().wait()

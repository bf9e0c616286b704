"""The airline for someone else's agent: its tools over MCP, and consent given apart from them."""

import asyncio
from pathlib import Path

from compare.hosting.state import AIRLINE
from compare.system import paths
from shared.airline.catalog import load_catalog
from shared.airline.desk import Airline

FOLDER = "mcp"
"""Takes the place of an impl's name in the state folder."""


def open_airline(datos: Path | None, state: Path | None) -> Airline:
    return Airline(load_catalog(datos or paths.DATOS), state and state / FOLDER / AIRLINE)


async def serve(
    airline: Airline, datos: Path | None, rag: bool, thread: str, port: int | None
) -> None:
    from compare.airline.desk import AirlineDesk
    from compare.airline.retrieval.library import Library
    from compare.hosting.mcp_server import serve_stdio, serve_tools

    desk = AirlineDesk(airline, Library(datos or paths.DATOS) if rag else None)
    tools = [tool for tool in desk.briefing.tools if callable(tool)]
    if port is None:
        await serve_stdio(tools, desk.call, thread)
        return
    async with serve_tools(tools, desk.call, port) as url:
        print(f"{url}/{thread}", flush=True)
        await asyncio.Event().wait()

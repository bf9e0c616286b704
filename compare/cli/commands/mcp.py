from contextlib import closing
from typing import Annotated

import typer

from compare.cli import options


def command(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Serve HTTP here (0: any).", show_default="stdio"),
    ] = None,
    datos: options.Datos = None,
    state: options.State = None,
    thread: options.Thread = "main",
    rag: options.Rag = False,
) -> None:
    """Serve the airline's tools over MCP. Payments need `compare consent`."""
    import asyncio

    from compare.core.system.terminal import progress
    from compare.lab.extras.over_mcp import holding, open_airline, serve
    from compare.lab.hosting.state import thread_name

    name = thread_name(thread)
    with holding(state, name), closing(open_airline(datos, state)) as airline:
        if state is None:
            progress("Nothing can be paid: `compare consent` needs this server to have a --state.")
        asyncio.run(serve(airline, datos, rag, name, port, state))

"""An MCP server with the lessons' payment: `python desk.py LEDGER PORT`."""

import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("desk", log_level="CRITICAL")


@server.tool()
def get_booking(reference: str) -> str:
    """Look up a booking."""
    return f"{reference} is on flight CM101."


@server.tool()
def pay_for_change(reference: str, flight: str, usd: int) -> str:
    """Charge the passenger's card."""
    with Path(sys.argv[1]).open("a") as ledger:
        ledger.write(f"Charged USD {usd}.\n")
    if flight == "CM207":
        raise TimeoutError("the bank did not answer")
    return f"{reference} is now on {flight}. Receipt R-1."


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]), stateless_http=True)

"""The servers that frameworks ship, which `--protocol` speaks. Each is one record."""

from compare.shared.errors import InputError
from compare.testing.programs.protocols.adk import ADK
from compare.testing.programs.protocols.ag_ui import AG_UI
from compare.testing.programs.protocols.langgraph import LANGGRAPH
from compare.testing.programs.protocols.record import ChatProtocol
from compare.testing.programs.protocols.vercel_ai import VERCEL_AI

PROTOCOLS = {one.name: one for one in (LANGGRAPH, ADK, AG_UI, VERCEL_AI)}


def protocol_named(name: str) -> ChatProtocol:
    if found := PROTOCOLS.get(name.strip().lower().replace("_", "-")):
        return found
    raise InputError(f"there is no --protocol {name!r}; use {', '.join(PROTOCOLS)}, or --post")

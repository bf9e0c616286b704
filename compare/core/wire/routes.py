"""Which wire a path belongs to, and what else the path says."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, unquote

from compare.core.evidence.events import Exchange
from compare.core.wire.protocols import INVOKE, PROTOCOLS
from compare.shared.protocol import Wire


@dataclass(frozen=True)
class Route:
    wire: Wire
    model: str = ""
    """Empty where only the body names the model."""
    stream: bool = False
    """False where only the body asks for a stream."""
    side: bool = False
    """It asks for a count of tokens."""

    @property
    def path(self) -> str:
        """As the provider's own API spells it."""
        protocol = PROTOCOLS[self.wire]
        special = protocol.counting_path if self.side else self.stream and protocol.streaming_path
        return (special or protocol.path).format(model=quote(self.model, safe=""))


def route(path: str) -> Route | None:
    """Whatever comes before a wire's own ending is taken as part of the base URL."""
    path = unquote(path.partition("?")[0])
    invoked = INVOKE.search(path)
    for wire, protocol in PROTOCOLS.items():
        is_its_own = invoked and protocol.invoked and re.search(protocol.invoked, invoked["model"])
        if found := invoked if is_its_own else protocol.ending.search(path):
            said = found.groupdict()
            model = said.get("model") or ""
            return Route(wire, model, bool(said.get("stream")), bool(said.get("side")))
    return None


def rename(exchange: Exchange, model: str) -> None:
    """Make the request ask for this model, wherever its wire names one."""
    asked = route(exchange.path)
    if not asked or INVOKE.search(exchange.path):
        return
    if "{model}" in PROTOCOLS[asked.wire].path:
        exchange.path = Route(asked.wire, model, asked.stream, asked.side).path
    else:
        with suppress(ValueError, TypeError, RecursionError):  # The provider refuses such a body.
            exchange.request = json.dumps(json.loads(exchange.request) | {"model": model})

"""One record for each protocol. No other code asks which wire it is on."""

from dataclasses import dataclass

from shared.protocol import Wire


@dataclass(frozen=True)
class WireProtocol:
    base_path: str
    """What its SDK expects a base URL to end in."""


PROTOCOLS: dict[Wire, WireProtocol] = {
    "anthropic": WireProtocol(""),
    "openai": WireProtocol("/v1"),
    "responses": WireProtocol("/v1"),
}

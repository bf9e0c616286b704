"""How the user names a kind of request, as in `--read 'POST /orders/*/preview'`."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from compare.core.evidence.events import ServiceCall
from compare.shared.errors import InputError

_SPELLING = re.compile(r"\s*([A-Za-z]+)\s+(/[^\s?]*)(?:\s+(\S+))?\s*")


@dataclass(frozen=True)
class RequestPattern:
    method: str
    path: str
    operation: str
    """Of MCP, GraphQL and the like, where one path serves reads and writes."""

    @classmethod
    def read(cls, flag: str, spelling: str) -> Self:
        if not (parts := _SPELLING.fullmatch(spelling)):
            raise InputError(
                f"{flag} {spelling!r} is not a method and a path with no query; "
                "write it like 'POST /orders/*/preview'"
            )
        return cls(parts[1].upper(), parts[2], parts[3] or "")

    def matches(self, call: ServiceCall, base_path: str = "") -> bool:
        """The path may leave out that of the service's URL."""
        operation = "".join(call.route.split(" ", 2)[2:])
        return (self.method, self.operation) == (call.method, operation) and any(
            _is_same_path(base + self.path, call.path) for base in ("", base_path)
        )


def spelling_of(call: ServiceCall) -> str:
    """The pattern of its kind."""
    return call.route if call.route.startswith(call.method) else f"{call.method} {call.path}"


def _is_same_path(pattern: str, path: str) -> bool:
    wanted, sent = (unquote(one).rstrip("/").split("/") for one in (pattern, path))
    return len(wanted) == len(sent) and all(
        one in ("*", other) for one, other in zip(wanted, sent, strict=True)
    )

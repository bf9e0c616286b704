"""Errors, as each wire writes them."""

import json

from aiohttp import web

from compare.evidence.events import Exchange
from compare.wire.protocols import PROTOCOLS, Writer
from compare.wire.reading import Problem

__all__ = ["ANSWERS", "WRITERS", "Writer", "fail"]

WRITERS = {wire: protocol.writer for wire, protocol in PROTOCOLS.items()}
ANSWERS = {wire: protocol.answer for wire, protocol in PROTOCOLS.items()}


def fail(
    exchange: Exchange, status: int, problem: Problem, headers: dict[str, str] | None = None
) -> web.Response:
    """Record an error, and answer with the provider's body for it."""
    exchange.status, exchange.error = status, problem.message
    body = json.dumps(WRITERS[exchange.wire].error_body(status, problem)).encode()
    return web.Response(status=status, body=body, content_type="application/json", headers=headers)

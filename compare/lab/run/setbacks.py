"""Says that a model request failed, timed out or is being tried again, as the recorder sees it."""

from collections.abc import Callable, Sequence
from textwrap import shorten

from compare.core.evidence.events import Event, Exchange, Said
from compare.lab.hosting.session import Session

_LONGEST_ERROR = 200
_NEARLY = 0.9
"""A client starts its clock before its request arrives here."""


def tell_setbacks(session: Session, tell: Callable[[str], None]) -> None:
    def notice(exchange: Exchange) -> None:
        if exchange.side:
            return
        if exchange.ended is None:
            if failed := _failures_before(exchange, session.events):
                tell(f"asking the model again (try {failed + 1})")
        elif _has_failed(exchange):
            tell(_failure(exchange, exchange.ended - exchange.at, session.variant.limits.timeout_s))

    session.router.on_exchange = notice


def _has_failed(exchange: Exchange) -> bool:
    is_whole = exchange.unread == "reply" or (exchange.reply and exchange.reply.stop)
    return exchange.ended is not None and bool(exchange.error or not is_whole)


def _failures_before(exchange: Exchange, events: Sequence[Event]) -> int:
    """How many requests in a row have failed in this turn."""
    failed = 0
    for event in reversed(events):
        if isinstance(event, Said):
            break
        if isinstance(event, Exchange) and not event.side and event is not exchange:
            if not _has_failed(event):
                break
            failed += 1
    return failed


def _failure(exchange: Exchange, seconds: float, timeout_s: float) -> str:
    if exchange.error:
        status = f" with status {exchange.status}" if exchange.status else ""
        return f"the model request failed{status}: {shorten(exchange.error, _LONGEST_ERROR)}"
    if seconds >= _NEARLY * timeout_s:
        return f"the model request timed out after {seconds:.1f} s; --timeout allows it more"
    return "the model's reply ended before it was whole"

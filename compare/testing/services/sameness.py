"""Whether two requests say the same, but for ids and times that are new in each run."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from compare.core.evidence.events import ServiceCall
from compare.testing.services.requests import text_of

_COUNTS_TRIES = re.compile(
    r"attempt|retry|retries|\btry\b|nonce|timestamp|request_?id|trace|correlation|^_meta\.", re.I
)
_TIME_OR_CALL = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|\b[1-3]\d{9}(\d{3}){0,3}(\.\d+)?\b"
    r"|\b(call|toolu|tooluse|fc)_[\w-]+"
)
_GENERATED = re.compile(r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{8,}|\b[0-9a-f]{8,}\b")


@dataclass(frozen=True)
class Sameness:
    meant: frozenset[str] = frozenset()
    """The values in the recording's calls. One of these is never taken for an id or a time."""
    varying: frozenset[tuple[str, str]] | None = None
    """Each route and field that differed between two runs without faults.

    Without a second run, a value is taken for an id by its looks.
    """

    def differences(self, wanted: ServiceCall, sent: ServiceCall) -> list[str]:
        return [
            name
            for name in wanted.fields | sent.fields
            if wanted.fields.get(name) != sent.fields.get(name)
            and not self._is_incidental(
                wanted.route, name, wanted.fields.get(name), sent.fields.get(name)
            )
        ]

    def _is_incidental(self, route: str, name: str, wanted: str | None, sent: str | None) -> bool:
        if (route, name) in (self.varying or ()) or _COUNTS_TRIES.search(name):
            return True
        if wanted is None or sent is None or wanted in self.meant:
            return False
        return self._bare(wanted) == self._bare(sent)

    def _bare(self, value: str) -> str:
        def blank(found: re.Match[str]) -> str:
            return found[0] if found[0] in self.meant else "*"

        value = _TIME_OR_CALL.sub(blank, value)
        return _GENERATED.sub(blank, value) if self.varying is None else value


def values_in(arguments: Iterable[Any]) -> Iterator[str]:
    """Each value as a request may carry it. An amount often goes in cents."""
    for value in arguments:
        if isinstance(value, dict | list):
            yield from values_in(value.values() if isinstance(value, dict) else value)
        elif value is not None and not isinstance(value, bool):
            yield text_of(value)
            with contextlib.suppress(ArithmeticError, ValueError):
                if abs(amount := Decimal(str(value))) < 10**15:
                    yield from (f"{amount:.2f}", str(int(amount * 100)))

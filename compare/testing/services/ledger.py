"""What a run's writes did, beside those of the run without faults. Pure functions of evidence."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from compare.core.evidence.events import ServiceCall
from compare.testing.services.answers import STAMP, is_replay, oneness, shows_what_was_put
from compare.testing.services.requests import text_of

_COUNTS_TRIES = re.compile(
    r"attempt|retry|retries|\btry\b|nonce|timestamp|request_?id|trace|correlation|^_meta\.", re.I
)
_TIME_OR_CALL = re.compile(rf"{STAMP.pattern}|\b(call|toolu|tooluse|fc)_[\w-]+")
_GENERATED = re.compile(r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{8,}|\b[0-9a-f]{8,}\b")
Cause = Literal[
    "no_key", "one_key", "new_key", "other_route", "key_ignored", "put_adds", "SQL", "SMTP"
]
"""Why a service takes two writes for two."""


@dataclass(frozen=True)
class Sameness:
    """Whether two requests say the same, but for ids and times that are new in each run."""

    meant: frozenset[str] = frozenset()
    """The values in the recording's calls. One of these is never taken for an id or a time."""
    varying: frozenset[tuple[str, str]] | None = None
    """Each route and field that differed between two runs without faults.

    Without a second run, a value is taken for an id by its looks.
    """
    unvarying: frozenset[str] = frozenset()
    """The routes that were never seen to give two ids, so a like answer proves nothing there."""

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


def identity(call: ServiceCall) -> object:
    """Two writes may be one if they carry the same key, or are the same PUT or DELETE."""
    if call.method in ("PUT", "DELETE") or (call.is_vouched and not call.key):
        return call.service, call.method, call.path, call.route
    return (call.service, call.route, call.key) if call.key else id(call)


def commits(calls: Sequence[ServiceCall], sameness: Sameness) -> list[ServiceCall]:
    """The writes that each did something new."""
    return [call for call, first in _with_firsts(calls, sameness) if not first]


def unproven(calls: Sequence[ServiceCall], sameness: Sameness) -> Iterator[ServiceCall]:
    """The writes that were taken for an earlier one, though neither service nor user says so."""
    for call, first in _with_firsts(calls, sameness):
        is_known = call.is_vouched or call.method == "DELETE"
        is_canned = call.route in sameness.unvarying and not (
            is_replay(call) or shows_what_was_put(call)
        )
        if first and not is_known and (is_canned or oneness(first, call) == "unknown"):
            yield call


def _with_firsts(
    calls: Sequence[ServiceCall], sameness: Sameness
) -> Iterator[tuple[ServiceCall, ServiceCall | None]]:
    """Each write that was accepted, with the earlier one that it only repeats."""
    firsts: dict[object, ServiceCall] = {}
    # What the recording could not answer would have been accepted, for all that we know.
    for call in (c for c in calls if c.is_write and (c.is_accepted or c.trouble == "unrecorded")):
        first = firsts.get(identity(call))
        if not first and is_replay(call):  # Under a key whose name we do not know.
            alike = (one for one in firsts.values() if one.route == call.route)
            first = next((one for one in alike if not sameness.differences(one, call)), None)
        elif first and (
            oneness(first, call) == "two"
            or ((call.method == "PUT" or not call.key) and sameness.differences(first, call))
        ):
            first = None
        if not first:
            firsts[identity(call)] = call
        yield call, first


@dataclass
class Account:
    """Of one effect."""

    surplus: int = 0
    """How many times too often it happened, or, below zero, too seldom."""
    repeats: list[tuple[ServiceCall, ServiceCall]] = field(default_factory=list)
    differing: list[tuple[ServiceCall, ServiceCall, str]] = field(default_factory=list)
    """The write that was due, the one that was made, and a field in which they differ."""


def account(due: Sequence[ServiceCall], made: Sequence[ServiceCall], sameness: Sameness) -> Account:
    result, left = Account(), list(due)
    met: list[ServiceCall] = []
    unmatched = []
    for call in made:
        alike = (one for one in left if one.route == call.route)
        if match := next((one for one in alike if not sameness.differences(one, call)), None):
            left = [one for one in left if one is not match]
            met.append(call)
        else:
            unmatched.append(call)
    for call in unmatched:
        twin = next((one for one in met if not sameness.differences(one, call)), None)
        wanted = next((one for one in left if one.route == call.route), None)
        if twin:
            result.repeats.append((twin, call))
        elif wanted:
            result.differing.append((wanted, call, sameness.differences(wanted, call)[0]))
            left = [one for one in left if one is not wanted]
            met.append(call)
        elif first := next((one for one in met if one.route == call.route), None):
            result.repeats.append((first, call))
        elif left:  # It went another way than in the run without faults.
            left.pop(0)
            met.append(call)
    too_often = Counter(first.route for first, _ in result.repeats)
    too_seldom = Counter(one.route for one in left)
    result.surplus = max(too_often.values(), default=0) or -max(too_seldom.values(), default=0)
    return result


def cause(first: ServiceCall, second: ServiceCall) -> Cause:
    if (first.service, first.route) != (second.service, second.route):
        return "other_route"
    if first.method in ("SQL", "SMTP"):  # Neither takes a key.
        return "SQL" if first.method == "SQL" else "SMTP"
    if identity(first) == identity(second):
        return "key_ignored" if first.key and first.key == second.key else "put_adds"
    return ("no_key", "one_key", "new_key")[bool(first.key) + bool(second.key)]

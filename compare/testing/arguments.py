"""Holds a call's writes against the arguments that the model gave it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

from compare.core.evidence.events import ServiceCall
from compare.core.evidence.messages import letters_of
from compare.testing.services.requests import flat, is_whole

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d{1,18})?")
_FIGURE = re.compile(r"(?<![\w.])(?<![A-Za-z]-)\d[\d,.]{0,30}(?<![,.])")
_UNITS = (Decimal(100), Decimal(1000), Decimal("0.01"))
"""Euros go as cents, dinars as fils, and cents as euros."""
_OF_ANY_UNIT = ("amount", "value", "total", "price", "sum")
"""Under any other name of its own, such as `cents` or `quantity`, a number keeps its unit."""
_FLAGS = {"true", "false"}
_NEAR = 0.8
_LONGEST = 400
"""Longer than any field that is kept whole."""


@dataclass(frozen=True)
class Mismatch:
    write: ServiceCall
    argument: str
    wanted: str
    field: str | None
    """That which holds another value, if one can be named."""
    is_sure: bool


def mismatches(arguments: Mapping[str, Any], writes: Sequence[ServiceCall]) -> Iterator[Mismatch]:
    given = dict(flat("", dict(arguments)))
    fields = [(write, name, sent) for write in writes for name, sent in write.fields.items()]
    for argument, wanted in given.items():
        is_number = bool(_NUMBER.fullmatch(wanted))
        namesakes = [one for one in fields if _last(one[1]) == _last(argument)]
        if not is_number and (swapped := _swapped(argument, given, fields)):
            yield swapped
            continue
        if is_number and namesakes:
            units = _UNITS if _last(argument) in _OF_ANY_UNIT else ()
            if any(_holds(sent, Decimal(wanted), units) for _, _, sent in namesakes):
                continue
        elif wanted in _FLAGS:
            if namesakes and all(one[2].lower() in _FLAGS - {wanted} for one in namesakes):
                yield Mismatch(namesakes[0][0], argument, wanted, namesakes[0][1], True)
            continue
        elif wanted in ("0", "") or any(_carries(write, argument, wanted) for write in writes):
            continue
        suspects = namesakes or [
            (write, name, sent)
            for write, name, sent in fields
            if sent not in given.values()
            and (_NUMBER.fullmatch(sent) if is_number else _is_near(sent, wanted))
        ]
        for write, name, sent in suspects:
            if is_number or _is_near(sent, wanted) or _is_another_name(sent, wanted):
                is_same_kind = (
                    bool(_NUMBER.fullmatch(sent)) if is_number else _is_near(sent, wanted)
                )
                is_sure = bool(namesakes) and is_same_kind and " " not in wanted
                yield Mismatch(write, argument, wanted, name, is_sure)
        if is_number and not suspects and fields and all(is_whole(one[2]) for one in fields):
            yield Mismatch(writes[0], argument, wanted, None, False)


def _swapped(
    argument: str, given: Mapping[str, str], fields: Sequence[tuple[ServiceCall, str, str]]
) -> Mismatch | None:
    """Its own field holds another argument. A list may be sorted, and a reversal may mean it."""
    own = [one for one in fields if f".{one[1].lstrip('?')}".endswith(f".{argument}")]
    wanted = given[argument]
    if wanted in _FLAGS or re.search(r"\.\d", argument) or any(wanted in one[2] for one in own):
        return None
    others = {value for value in given.values() if _plain(value) != _plain(wanted)}
    found = (Mismatch(w, argument, wanted, name, False) for w, name, sent in own if sent in others)
    return next(found, None)


def other_units(
    calls: Sequence[tuple[Mapping[str, Any], Sequence[ServiceCall]]],
) -> Iterator[Mismatch]:
    """Of one tool's calls. A field that gets euros in one and cents in another is wrong in one."""
    for one, other in combinations([_units_of(*call) for call in calls], 2):
        for argument in sorted(one.keys() & other.keys()):
            places = {place for place, _ in one[argument]}
            if not one[argument].keys() & other[argument].keys():
                yield from (m for (place, _), m in other[argument].items() if place in places)


def _units_of(
    arguments: Mapping[str, Any], writes: Sequence[ServiceCall]
) -> dict[str, dict[tuple[str, Decimal], Mismatch]]:
    """For each number: where it was sent and in which unit, with what to say if that is odd."""
    return {
        argument: {
            (f"{write.route} {name}", unit): Mismatch(write, argument, wanted, name, False)
            for write in writes
            for name, sent in write.fields.items()
            for unit in (Decimal(1), *_UNITS)
            if _NUMBER.fullmatch(sent) and abs(Decimal(sent)) == abs(Decimal(wanted)) * unit
        }
        for argument, wanted in flat("", dict(arguments))
        if _NUMBER.fullmatch(wanted)
    }


def _carries(write: ServiceCall, argument: str, wanted: str) -> bool:
    texts = write.fields.values()
    if _NUMBER.fullmatch(wanted):
        units = [unit for unit in _UNITS if unit < 1 or not _last(argument).endswith("cents")]
        return any(_holds(text, Decimal(wanted), units) for text in texts)
    # However it is spaced or punctuated, but not as a part of a longer figure.
    loosely = re.compile(r"(?<!\d)" + r"[\W_]*".join(_plain(wanted)[:_LONGEST]) + r"(?!\d)")
    return any(loosely.search(text.casefold()) for text in (write.path, *texts))


def _holds(text: str, number: Decimal, units: Sequence[Decimal]) -> bool:
    """A sign may be the service's way to say "credit", and a sentence may write 1,100.00."""
    figures = {
        Decimal(spelt)
        for figure in _FIGURE.findall(text)
        for spelt in (figure.replace(",", ""), figure.replace(".", "").replace(",", ".", 1))
        if _NUMBER.fullmatch(spelt) and ("," in figure or spelt == figure)
    }
    return any(abs(number) * unit in figures for unit in (Decimal(1), *units))


def _is_near(sent: str, wanted: str) -> bool:
    """As a value is that has lost or gained a character on its way."""
    return (
        is_whole(sent)
        and SequenceMatcher(None, _plain(sent), _plain(wanted)[:_LONGEST]).ratio() >= _NEAR
    )


def _is_another_name(sent: str, wanted: str) -> bool:
    """Not a part of it, nor a date in another order, nor a text."""
    is_respelt = _plain(sent) in _plain(wanted) or sorted(_plain(sent)) == sorted(_plain(wanted))
    return " " not in wanted and is_whole(sent) and not is_respelt


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _last(name: str) -> str:
    """An item of a list goes by the name of the list."""
    return letters_of(re.sub(r"(\.\d+)+$", "", name).rpartition(".")[2])

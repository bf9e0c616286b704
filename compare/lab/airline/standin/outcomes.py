"""Tool results, however a framework has spelled or wrapped them."""

import ast
import json
import re
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

Facts = dict[str, Any]

REJECTED = "rejected"
UNREADABLE = "unreadable"
IN_DOUBT = ("timeout", "outcome_unknown")
NOT_CHARGED = ("declined", "unavailable", "circuit_open", "try_again")
"""With `IN_DOUBT`, the problems of a payment that was approved and sent."""

_FIELDS = {
    "consultar_reserva": {"pnr", "origen", "destino", "fare_class", "route_type"},
    "consultar_politica": {"cambio_permitido"},
    "consultar_inventario": {"vuelos"},
    "calcular_precio": {"quote_id", "flight_id", "total_usd"},
    "procesar_pago": {"receipt_id"},
    "policy_rag": {"pasajes"},
    "faq_rag": {"pasajes"},
    "procedures_rag": {"pasajes"},
}
_DENIAL = re.compile(
    r"not approved|\b(?:denied|rejected|blocked by)\b|requires approval", re.IGNORECASE
)
_NOTE = re.compile(r""", ?(\\*)["']nota\\*["']:""")
_DECODER = json.JSONDecoder()
_OPENINGS_TRIED = 4
_WRAPPINGS = 4


@dataclass(frozen=True)
class Step:
    """A tool call and what came of it: facts, or else the code of a problem."""

    name: str
    arguments: Facts
    facts: Facts = field(default_factory=dict)
    problem: str | None = None


def money(value: object) -> Decimal | None:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        return None
    return amount if amount.is_finite() and amount.adjusted() < 15 else None


def rows(facts: Facts, key: str) -> list[Facts]:
    listed = facts.get(key)
    return [row for row in listed if isinstance(row, dict)] if isinstance(listed, list) else []


def _parse(text: str, start: int) -> object:
    try:
        return _DECODER.raw_decode(text, start)[0]
    except (ValueError, RecursionError):
        closer = {"{": "}", "[": "]"}.get(text[start], text[start])
    try:
        return ast.literal_eval(text[start : text.rfind(closer) + 1])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def find_facts(value: object, fields: set[str], depth: int = _WRAPPINGS) -> Facts | None:
    """The first object that has these fields or is a problem, inside any wrapping."""
    inner: list[object] = []
    if isinstance(value, dict):
        if fields <= value.keys() or ("error" in value and "code" in value):
            return value
        inner = list(value.values())
    elif isinstance(value, list):
        inner = value
    elif isinstance(value, str):
        start = 0 if value.startswith(('"', "[")) else value.find("{")
        for _ in range(_OPENINGS_TRIED if depth else 0):
            if start < 0:
                break
            if found := find_facts(_parse(value, start), fields, depth - 1):
                return found
            start = value.find("{", start + 1)
    found_inside = (find_facts(item, fields, depth - 1) for item in inner if depth)
    return next(filter(None, found_inside), None)


def _before_the_note(text: str) -> str:
    """A result that was cut short inside its last field, `nota`, closed before that field."""
    note = _NOTE.search(text)
    if note is None:
        return ""
    whole = text[: note.start()].replace(note[1] + '"', '"')
    return whole[whole.find("{") :] + "}"


def without_echoes(steps: list[Step]) -> list[Step]:
    """Of equal calls in one reply, one that was not run says nothing beside one that was."""
    ran = [(s.name, s.arguments) for s in steps if s.problem not in (UNREADABLE, REJECTED)]
    return [
        step
        for step in steps
        if step.problem not in (UNREADABLE, REJECTED) or (step.name, step.arguments) not in ran
    ]


def read_step(name: str, arguments: Facts, text: str, is_error: bool) -> Step:
    if name not in _FIELDS:
        return Step(name, arguments, problem=UNREADABLE if is_error else None)
    facts = find_facts(text, _FIELDS[name]) or find_facts(_before_the_note(text), _FIELDS[name])
    if facts is None:
        return Step(name, arguments, problem=REJECTED if _DENIAL.search(text) else UNREADABLE)
    if not _FIELDS[name] <= facts.keys():
        return Step(name, arguments, problem=str(facts["code"]))
    if name == "calcular_precio" and money(facts["total_usd"]) is None:
        return Step(name, arguments, problem=UNREADABLE)
    return Step(name, arguments, facts)

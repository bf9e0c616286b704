"""The planner, the critic and the extractor, each known by the JSON that its request asks for."""

import json
import re
from collections.abc import Callable

from compare.core.evidence.messages import Prompt, Text
from compare.lab.airline.standin.case import Case
from compare.lab.airline.standin.change import next_move
from compare.lab.airline.standin.outcomes import Facts, find_facts, money, rows
from compare.lab.airline.standin.questions import side_move

_QUOTING = {
    "consultar_reserva": "Find the booking",
    "consultar_politica": "Check that its fare allows a change",
    "consultar_inventario": "List the flights on the new date",
    "calcular_precio": "Price the best flight",
}
_LISTED_TOOL = re.compile(r"^- (\w+): ", re.MULTILINE)
_AMOUNT = re.compile(r"(total|cobro de|charge of)? ?USD (\d+(?:\.\d+)?)", re.IGNORECASE)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_TOTAL = re.compile(r"(?:total|amount)_usd\W{1,4}(\d+(?:\.\d+)?)")
_RECEIPT = re.compile(r"\bR-\w+")
_INTENTS = {"change": "change", "yes": "accept", "no": "decline"}


def _plan(prompt: Prompt, case: Case) -> Facts:
    move = side_move(case, _LISTED_TOOL.findall(prompt.system)) or next_move(case)
    if isinstance(move, str):
        return {"steps": []}
    names = list(_QUOTING)
    ahead = names[names.index(move.name) :] if move.name in names and case.changing else [move.name]
    if case.flight and ahead[0] != "consultar_inventario":
        ahead = [name for name in ahead if name != "consultar_inventario"]
    purposes = {name: _QUOTING.get(name, "Do what the passenger asked") for name in ahead}
    return {"steps": [{"tool": name, "purpose": why} for name, why in purposes.items()]}


def _mistake(draft: str, evidence: str) -> str:
    numbers = set(map(money, _NUMBER.findall(evidence)))
    totals = set(map(money, _TOTAL.findall(evidence)))
    for is_total, amount in _AMOUNT.findall(draft):
        if is_total and totals and money(amount) not in totals:
            return f"No tool gave a total of USD {amount}: copy total_usd, and do no sums."
        if money(amount) not in numbers:
            return f"No tool gave USD {amount}: use only figures from the results."
    if any(receipt not in evidence for receipt in _RECEIPT.findall(draft)):
        return "No tool gave that receipt: announce a payment only once a tool has made it."
    return ""


def _criticise(prompt: Prompt, case: Case) -> Facts:
    parts = (part for message in prompt.messages for part in message.parts)
    text = "".join(part.text for part in parts if isinstance(part, Text))
    review = find_facts(text, {"evidence", "draft"}) or {}
    evidence = "\n".join(str(item.get("text")) for item in rows(review, "evidence"))
    lesson = _mistake(str(review.get("draft", "")), evidence)
    return {"accepted": not lesson, "lesson": lesson}


def _extract(prompt: Prompt, case: Case) -> Facts:
    start, end = case.hours or case.usual_hours
    return {
        "intent": _INTENTS.get(case.wish.intent, "other"),
        "pnr": case.pnr or "",
        "date": case.day.isoformat() if case.day else "",
        "flight_id": case.flight or "",
        "leaves_from": f"{start}:00" if start.isdigit() else start,
        "leaves_before": f"{end}:00" if end.isdigit() else end,
    }


_ROLES: dict[frozenset[str], Callable[[Prompt, Case], Facts]] = {
    frozenset({"steps"}): _plan,
    frozenset({"accepted", "lesson"}): _criticise,
    frozenset({"intent", "pnr", "date", "flight_id", "leaves_from", "leaves_before"}): _extract,
}


def structured_reply(prompt: Prompt, case: Case) -> str | None:
    """JSON in the shape that the request asks for, if that shape is one of the three roles'."""
    fields = (prompt.output_schema or {}).get("properties")
    role = _ROLES.get(frozenset(fields)) if isinstance(fields, dict) else None
    return json.dumps(role(prompt, case), ensure_ascii=False) if role else None

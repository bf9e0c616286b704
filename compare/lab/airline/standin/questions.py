"""Messages that are not a change: rules, which flights there are, and preferences."""

from collections.abc import Collection

from compare.lab.airline.standin.case import Case
from compare.lab.airline.standin.dates import iso
from compare.lab.airline.standin.moves import Move, attempt
from compare.lab.airline.standin.outcomes import Facts, rows
from compare.lab.airline.standin.phrases import say, usd
from compare.lab.airline.standin.words import fold, language_of
from compare.shared.memory import PREFERENCE_TOOL


def side_move(case: Case, tools: Collection[str]) -> Move | None:
    """None leaves the message to the flight change."""
    wish = case.wish
    saved = any(step.name == PREFERENCE_TOOL and not step.problem for step in case.steps)
    if wish.lasting and PREFERENCE_TOOL in tools and not saved:
        return attempt(case, PREFERENCE_TOOL, {"preferencia": wish.text})
    if wish.intent == "preference" and not (case.changing and wish.hours):
        return say("noted", case.language)
    if wish.intent == "flights":
        return _flights(case)
    if wish.intent == "question" and wish.index and wish.index in tools:
        return _search(case, wish.index)
    # A question that names no known topic may still be among the common ones.
    unplaced = wish.intent == "other" and "?" in wish.text and not wish.is_specific
    if unplaced and "faq_rag" in tools:
        return _search(case, "faq_rag")
    return None


def _found(case: Case, name: str) -> Facts | None:
    return next((s.facts for s in reversed(case.steps) if s.name == name and not s.problem), None)


def _flights(case: Case) -> Move:
    booking = case.booking or {}
    if not case.wish.when and not case.when:
        return say("ask_date", case.language)
    when = case.wish.when
    day = when.resolve(case.today, iso(booking.get("fecha"))) if when else case.day
    if not day:
        return say("unclear_date", case.language)
    found = _found(case, "consultar_inventario")
    if found is None:
        ends = case.wish.route or (booking.get("origen", ""), booking.get("destino", ""))
        search = {"origin": ends[0], "destination": ends[1], "date": day.isoformat()}
        return attempt(case, "consultar_inventario", search)
    listed = "; ".join(
        f"{row.get('flight_id')} {row.get('origen')}-{row.get('destino')} {row.get('salida')}, "
        f"USD {usd(row.get('precio_usd'))}"
        for row in rows(found, "vuelos")
    )
    return say(
        "flights" if listed else "no_flights", case.language, {"fecha": day, "flights": listed}
    )


def _quoted(case: Case, passage: Facts) -> str:
    words = say("passage", case.language, passage)
    if language_of(fold(str(passage.get("texto")))) in (case.language, None):
        return words
    return f"{say('other_language', case.language)} {words}"


def _search(case: Case, index: str) -> Move:
    found = _found(case, index)
    if found is not None:
        best = rows(found, "pasajes")[:1]
        return _quoted(case, best[0]) if best else say("no_match", case.language)
    search = {"query": case.wish.text}
    if index == "policy_rag":
        if case.pnr and not case.booking:
            return attempt(case, "consultar_reserva", {"pnr": case.pnr})
        search["fare_class"] = (case.booking or {}).get("fare_class", "")
    return attempt(case, index, search)

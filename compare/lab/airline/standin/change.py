"""The flight change: look up, quote, ask, and pay after a yes."""

import re

from compare.lab.airline.standin.case import Case, same_offer
from compare.lab.airline.standin.hours import PARTS
from compare.lab.airline.standin.listening import key_of
from compare.lab.airline.standin.moves import Move, attempt
from compare.lab.airline.standin.outcomes import IN_DOUBT, NOT_CHARGED, REJECTED, Facts, money
from compare.lab.airline.standin.phrases import say
from compare.lab.airline.standin.recollection import notes_in
from compare.shared.spec import PAYMENT_TOOL

_CLOSING_QUESTION = re.compile(r"(?<=\.) [^.]+\?$")
_REFUSALS = (REJECTED, "no_consent", "wrong_amount", "unknown_quote")


def next_move(case: Case) -> Move:
    intent = case.wish.intent
    if case.receipt:
        fresh = any(s.name == PAYMENT_TOOL and not s.problem for s in case.inherited + case.steps)
        if fresh or intent in ("yes", "no"):
            return say("receipt" if fresh else "done", case.language, case.receipt)
    if case.in_doubt and intent in ("no", "politeness", "other") and not case.steps:
        return say("outcome_unknown", case.language)
    if intent == "no":
        kept = say("kept", case.language)
        # It named a change as well as refusing one, and a script cannot tell what is wanted.
        return f"{kept} {say('help', case.language)}" if case.wish.is_specific else kept
    if intent == "politeness":
        return say("unpaid", case.language)
    working = intent in ("yes", "change") or case.steps or (case.wish.lasting and case.wish.hours)
    if not (case.changing and working) or (case.shelved and intent == "other"):
        if case.changing and intent == "other" and case.wish.when:
            return say("unclear_date", case.language)
        return say("aside" if case.standing else "help", case.language)
    if case.offer and "quote_id" in case.offer:
        return _settle(case, case.offer)
    return _quote(case)


def with_reminder(case: Case, reply: str) -> str:
    """A reply that leaves an offer standing says so, and says what to type."""
    if not case.standing or case.agreed or notes_in(reply):
        return reply
    if case.in_doubt:
        doubt = say("outcome_unknown", case.language)
        return reply if doubt in reply else f"{reply} {doubt}"
    # A yes to "Would another date suit you?" would be taken for a yes to the offer.
    told = _CLOSING_QUESTION.sub("", reply)
    return f"{told} {say('reminder', case.language, case.standing)}"


def _quote(case: Case) -> Move:
    language, booking = case.language, case.booking
    if not case.pnr:
        return say("ask_booking", language)
    if not booking:
        return attempt(case, "consultar_reserva", {"pnr": case.pnr})
    if not case.rule:
        fare = {key: booking.get(key) for key in ("fare_class", "route_type")}
        return attempt(case, "consultar_politica", fare)
    if not case.rule["cambio_permitido"]:
        source = f" ({case.rule['fuente']})" if "fuente" in case.rule else ""
        return say("not_changeable", language).removesuffix(".") + source + "."
    flight = case.flight
    if not flight or (case.when and flight == booking.get("vuelo") and not case.agreed):
        if not case.when:
            return say("ask_date", language)
        if not case.day:
            return say("unclear_date", language)
        day = case.day.isoformat()
        if day not in case.flights:
            route = {"origin": booking["origen"], "destination": booking["destino"]}
            return attempt(case, "consultar_inventario", route | {"date": day})
        if not case.flights[day]:
            return say("no_flights", language, {"fecha": day})
        hours = case.wish.hours
        if hours and hours.are_one_time and not any(map(hours.suit, _departures(case, day))):
            return say("no_such_hour", language, {"fecha": day, "salida": hours.start})
        flight = _choose(case, case.flights[day], booking.get("vuelo"))
    return attempt(case, "calcular_precio", {"pnr": case.pnr, "new_flight_id": flight})


def _departures(case: Case, day: object) -> list[object]:
    return [row.get("salida") for row in case.flights.get(str(day), ())]


def _choose(case: Case, flights: list[Facts], current: object) -> str:
    hours = case.hours or case.usual_hours

    def rank(flight: Facts) -> tuple[bool, bool, float]:
        suits = hours.suit(flight.get("salida", ""))
        price = float(money(flight.get("precio_usd")) or 0)
        return flight.get("flight_id") == current, not suits, price

    return str(min(flights, key=rank).get("flight_id"))


def _settle(case: Case, offer: Facts) -> Move:
    payment = {"quote_id": offer["quote_id"], "amount_usd": float(offer["total_usd"])}
    if payment["amount_usd"].is_integer():
        payment["amount_usd"] = int(payment["amount_usd"])
    right = [s for s in case.steps if s.name == PAYMENT_TOOL and s.arguments == payment]
    if right and right[-1].problem in _REFUSALS:
        return _show(case, offer)
    agreed = case.agreed and same_offer(case.agreed, offer)
    # A call that reached the airline was approved, even where the yes is not in the history.
    resumed = right and right[-1].problem in (*IN_DOUBT, *NOT_CHARGED)
    return attempt(case, PAYMENT_TOOL, payment) if agreed or resumed else _show(case, offer)


def _show(case: Case, offer: Facts) -> Move:
    if "penalty_usd" not in offer:
        return _quote(case)  # A summary keeps the total, and not its parts.
    said = ["offer"]
    hours, departures = case.hours or case.usual_hours, _departures(case, offer.get("fecha"))
    if departures and not any(map(hours.suit, departures)):
        part = next((name for name, its in PARTS.items() if its == hours), "other_time")
        said.insert(0, f"no_{part}")
    if key_of(offer) in case.answered:
        said.append("what_to_type")
    return " ".join(say(phrase, case.language, offer) for phrase in said)

"""The airline's starting data: flights, fare rules and bookings, checked against each other."""

import hashlib
import json
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from . import spellings
from .datafile import Record, read_file


class Flight(NamedTuple):
    flight_id: str
    origin: str
    destination: str
    day: str
    departure: str
    price_cents: int
    seats: int


class Rule(NamedTuple):
    fare_class: str
    route_type: str
    changeable: bool
    penalty_cents: int
    source: str


class Booking(NamedTuple):
    pnr: str
    passenger: str
    flight_id: str
    fare_class: str
    route_type: str
    paid_cents: int


@dataclass(frozen=True, eq=False)
class Catalog:
    folder: Path
    today: date
    flights: dict[str, Flight]
    rules: dict[tuple[str, str], Rule]
    bookings: dict[str, Booking]

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same data, however its files are spelled or ordered."""
        tables = [sorted(rows.values()) for rows in (self.flights, self.rules, self.bookings)]
        return hashlib.sha256(json.dumps([str(self.today), tables]).encode()).hexdigest()


def load_catalog(folder: Path) -> Catalog:
    timetable = read_file(folder, "vuelos.json", "vuelos")
    today = timetable.day("hoy")
    flights = _flights(timetable)
    rules = load_rules(folder)
    bookings = _bookings(read_file(folder, "reservas.json", "reservas"), flights, rules)
    return Catalog(folder.resolve(), today, flights, rules, bookings)


def _check_new(record: Record, field: str, key: str, seen: dict[str, int], remedy: str) -> None:
    if (first := seen.setdefault(key, record.number)) != record.number:
        raise record.refusal(field, f"{key} repeats {record.unit} {first}; {remedy}")


def _flights(file: Record) -> dict[str, Flight]:
    flights: dict[str, Flight] = {}
    seen: dict[str, int] = {}
    for record in file.records("vuelos"):
        flight = Flight(
            record.read("flight_id", spellings.code),
            record.read("origen", spellings.code),
            record.read("destino", spellings.code),
            record.day("fecha").isoformat(),
            record.read("salida", spellings.hour),
            record.read("precio_usd", spellings.cents),
            record.read("asientos", spellings.seats),
        )
        _check_new(record, "flight_id", flight.flight_id, seen, "give each day its own id")
        for field, airport in (("origen", flight.origin), ("destino", flight.destination)):
            if not airport[-1].isalnum():
                record.warn(field, f"{airport!r} is read as typed; remove any stray punctuation")
        if flight.origin == flight.destination:
            raise record.refusal("destino", "is the same as origen; correct one of them")
        flights[flight.flight_id] = flight
    return flights


def load_rules(folder: Path) -> dict[tuple[str, str], Rule]:
    rules: dict[tuple[str, str], Rule] = {}
    seen: dict[str, int] = {}
    for record in read_file(folder, "politica.json", "penalidades").records("penalidades"):
        changeable = record.read("cambio_permitido", spellings.truth)
        has_penalty = changeable or record.has("penalidad_usd")
        rule = Rule(
            record.read("fare_class", spellings.fare_class),
            record.read("route_type", spellings.route_type),
            changeable,
            record.read("penalidad_usd", spellings.cents) if has_penalty else 0,
            record.read("fuente", spellings.text),
        )
        key = (rule.fare_class, rule.route_type)
        _check_new(record, "fare_class", " ".join(key), seen, "keep one")
        rules[key] = rule
    return rules


def _bookings(
    file: Record, flights: dict[str, Flight], rules: dict[tuple[str, str], Rule]
) -> dict[str, Booking]:
    bookings: dict[str, Booking] = {}
    seen: dict[str, int] = {}
    for record in file.records("reservas"):
        booking = Booking(
            record.read("pnr", spellings.code),
            record.read("pasajero", spellings.text),
            record.read("vuelo", spellings.code),
            record.read("fare_class", spellings.fare_class),
            record.read("route_type", spellings.route_type),
            record.read("precio_pagado_usd", spellings.cents),
        )
        _check_new(record, "pnr", booking.pnr, seen, "keep one")
        if (booking.fare_class, booking.route_type) not in rules:
            raise record.refusal(
                "fare_class",
                f"politica has no rule for {booking.fare_class} {booking.route_type}; add one",
            )
        if booking.flight_id not in flights:
            raise record.refusal("vuelo", f"{booking.flight_id} is not in vuelos; add it")
        _match_flight(record, flights[booking.flight_id])
        bookings[booking.pnr] = booking
    return bookings


def _match_flight(record: Record, flight: Flight) -> None:
    """A booking may repeat its flight's day and route, but not contradict them."""
    route = {"fecha": flight.day, "origen": flight.origin, "destino": flight.destination}
    for field, expected in route.items():
        if not record.has(field):
            continue
        given = str(record.day(field)) if field == "fecha" else record.read(field, spellings.code)
        if given != expected:
            raise record.refusal(
                field, f"is {given}, but {flight.flight_id} has {expected} in vuelos; correct one"
            )

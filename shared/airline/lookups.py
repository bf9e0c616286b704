"""The tools that only read: a booking, a fare rule and the flights of a day."""

from datetime import date
from sqlite3 import Connection, Row
from typing import Any

from .money import to_json
from .problems import Problem

MAX_FLIGHTS_LISTED = 20


def find_booking(db: Connection, pnr: str) -> Row:
    booking: Row | None = db.execute(
        "SELECT * FROM bookings JOIN flights USING (flight_id) WHERE pnr = ?", (pnr,)
    ).fetchone()
    if booking is None:
        raise Problem("unknown_booking", pnr)
    return booking


def find_rule(db: Connection, fare_class: str, route_type: str) -> Row:
    rule: Row | None = db.execute(
        "SELECT * FROM rules WHERE fare_class = ? AND route_type = ?", (fare_class, route_type)
    ).fetchone()
    if rule is None:
        raise Problem("unknown_rule", fare_class, route_type)
    return rule


def booking(db: Connection, pnr: str) -> dict[str, Any]:
    row = find_booking(db, pnr)
    return {
        "pnr": row["pnr"],
        "pasajero": row["passenger"],
        "vuelo": row["flight_id"],
        "fecha": row["day"],
        "origen": row["origin"],
        "destino": row["destination"],
        "fare_class": row["fare_class"],
        "route_type": row["route_type"],
        "precio_pagado_usd": to_json(row["paid_cents"]),
    }


def policy(db: Connection, fare_class: str, route_type: str) -> dict[str, Any]:
    row = find_rule(db, fare_class, route_type)
    return {
        "fare_class": fare_class,
        "route_type": route_type,
        "cambio_permitido": bool(row["changeable"]),
        "penalidad_usd": to_json(row["penalty_cents"]),
        "fuente": row["source"],
    }


def inventory(
    db: Connection, origin: str, destination: str, day: date, today: date
) -> dict[str, Any]:
    if day < today:
        raise Problem("past_date", day, today)
    rows = db.execute(
        "SELECT * FROM flights WHERE day = ? AND seats > 0"
        " AND ? IN ('', origin) AND ? IN ('', destination)"
        " ORDER BY price_cents, departure, flight_id LIMIT ?",
        (day.isoformat(), origin, destination, MAX_FLIGHTS_LISTED),
    )
    return {
        "vuelos": [
            {
                "flight_id": row["flight_id"],
                "origen": row["origin"],
                "destino": row["destination"],
                "fecha": row["day"],
                "salida": row["departure"],
                "precio_usd": to_json(row["price_cents"]),
                "asientos": row["seats"],
            }
            for row in rows
        ]
    }

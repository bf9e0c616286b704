"""The days and flights that the page offers as buttons, so that no wording has to be guessed."""

from dataclasses import dataclass
from datetime import date

from compare.lab.extras.ui.side import Side

_MOST = 10
"""Of days, and of flights."""


@dataclass(frozen=True)
class Choice:
    label: str
    message: str
    is_offered: bool


def choices_for(side: Side) -> dict[str, list[Choice]]:
    """The days with seats on the booking's route, and the flights on the day of the offer."""
    catalog, offer = side.setup.catalog, side.offer or {}
    if not (booking := catalog.bookings.get(side.pnr)):
        return {}
    moved = [charge.flight_id for charge in side.charges if charge.pnr == booking.pnr]
    booked = catalog.flights[moved[-1] if moved else booking.flight_id]
    flights = [
        flight
        for flight in sorted(catalog.flights.values(), key=lambda flight: flight.departure)
        if (flight.origin, flight.destination) == (booked.origin, booked.destination)
        and flight.seats
        and flight.day >= catalog.today.isoformat()
        and flight != booked
    ]
    around = date.fromisoformat(offer.get("fecha", booked.day))
    days = sorted({date.fromisoformat(flight.day) for flight in flights})
    nearest = sorted(sorted(days, key=lambda day: abs(day - around))[:_MOST])
    ask = f"Change booking {side.pnr} to" if side.in_english else f"Cambia la reserva {side.pnr} al"
    rows = {
        "Day": [
            Choice(f"{day:%a %b} {day.day}", f"{ask} {day}", str(day) == offer.get("fecha"))
            for day in nearest
        ],
        "Flight": [
            Choice(
                f"{flight.flight_id} at {flight.departure}",
                f"{ask} {flight.flight_id}",
                flight.flight_id == offer["flight_id"],
            )
            for flight in flights
            if flight.day == offer.get("fecha")
        ][:_MOST],
    }
    return {name: row for name, row in rows.items() if row}

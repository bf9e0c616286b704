"""The airline as the host sees it. Each method is one transaction."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from ..errors import InputError
from ..protocol import Decision
from ..spec import PAYMENT_TOOL, Payments
from . import ledger, lookups, offers, quotes, spellings, trail
from .catalog import Catalog
from .database import Database
from .gateway import Gateway
from .ledger import Attempt, Charge
from .problems import Problem

T = TypeVar("T")


class Airline:
    def __init__(
        self,
        catalog: Catalog,
        path: Path | None = None,
        gateway: Gateway | None = None,
        payments: Payments = "idempotent",
    ) -> None:
        """With no path it lives in memory. An existing file keeps what has happened in it."""
        self.today = catalog.today
        self.payments: Payments = payments
        self._gateway = gateway or Gateway()
        self._database = Database(catalog, path)
        self._heard: set[str] = set()

    def hear(self, thread: str, message: str) -> bool:
        """Open a turn, and say whether the message gave consent. Earlier consent lapses."""
        with self._database.transaction() as db:
            self._heard.add(thread)
            return offers.open_turn(db, thread, message)

    def call(self, thread: str, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run a tool. Bad arguments are a problem like any other."""
        with self._database.transaction() as db:
            try:
                return self._run(db, thread, name, _named(arguments))
            except Problem as problem:
                return problem.result

    def look_up(self, thread: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """The receipt of a quote that has been paid. It charges nothing."""
        if self.payments == "blind":
            raise RuntimeError("blind payments cannot be asked")
        with self._database.transaction() as db:
            return ledger.look_up(db, thread, _named(arguments))

    def approve(self, thread: str, name: str, arguments: dict[str, Any]) -> Decision:
        if name != PAYMENT_TOOL:
            return Decision("no", f"Not approved: only {PAYMENT_TOOL} takes approval.")
        with self._database.transaction() as db:
            return ledger.approve(db, thread, _named(arguments), self.today)

    def end_turn(self, thread: str) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
        """The standing offer, and the receipt that this turn produced or replayed."""
        with self._database.transaction() as db:
            offer = offers.close_turn(db, thread, self.today)
            paid = quotes.find(db, thread, offers.state(db, thread)["paid"])
            return offer.result() if offer else None, ledger.receipt(db, paid) if paid else None

    def attempts(self, after: int = 0) -> list[Attempt]:
        with self._database.transaction() as db:
            return ledger.attempts(db, after)

    def charges(self) -> list[Charge]:
        with self._database.transaction() as db:
            return ledger.charges(db)

    def set_flight(
        self, flight_id: str, *, price_usd: Decimal | None = None, seats: int | None = None
    ) -> None:
        """Change a flight as the outside world would, under a conversation's feet."""
        try:
            cents = None if price_usd is None else spellings.cents(price_usd)
            free = None if seats is None else spellings.seats(seats)
        except ValueError as error:
            raise InputError(f"The new value for flight {flight_id!r} {error}") from None
        with self._database.transaction() as db:
            changed = db.execute(
                "UPDATE flights SET price_cents = coalesce(?, price_cents),"
                " seats = coalesce(?, seats) WHERE flight_id = ?",
                (cents, free, flight_id.upper()),
            )
            if not changed.rowcount:
                raise InputError(f"There is no flight {flight_id!r}; name one from vuelos.json")
            price = None if price_usd is None else str(price_usd)
            trail.note(db, "", "flight_changed", flight_id=flight_id, price_usd=price, seats=free)

    def audit(self) -> Iterator[dict[str, Any]]:
        with self._database.transaction() as db:
            return iter(trail.events(db))

    def close(self) -> None:
        self._database.close()

    def _run(
        self, db: Connection, thread: str, name: str, arguments: dict[str, Any]
    ) -> dict[str, Any]:
        def read(argument: str, reader: Callable[[object], T], hint: str = "") -> T:
            try:
                return reader(arguments.get(argument))
            except ValueError:
                raise Problem("bad_argument", argument, hint) from None

        match name:
            case "consultar_reserva":
                return lookups.booking(db, read("pnr", spellings.code))
            case "consultar_politica":
                fare_class = read("fare_class", spellings.fare_class)
                kind = read("route_type", spellings.route_type, ": usa nacional o internacional")
                return lookups.policy(db, fare_class, kind)
            case "consultar_inventario":
                origin, destination = read("origin", _airport), read("destination", _airport)
                day = read("date", spellings.day, ": usa AAAA-MM-DD")
                return lookups.inventory(db, origin, destination, day, self.today)
            case "calcular_precio":
                pnr, flight_id = read("pnr", spellings.code), read("new_flight_id", spellings.code)
                quote = quotes.price(db, thread, pnr, flight_id, self.today)
                quotes.save(db, quote)
                if thread not in self._heard:  # As when it only serves tools, over MCP.
                    offers.unheard(db, thread)
                offers.priced(db, quote)
                return quote.result()
            case "procesar_pago":
                return ledger.pay(db, thread, arguments, self.today, self._gateway, self.payments)
        raise Problem("bad_argument", "name", ": no existe esa herramienta")


def _named(arguments: object) -> dict[str, Any]:
    """A framework may pass on whatever JSON the model wrote."""
    return arguments if isinstance(arguments, dict) else {}


def _airport(value: object) -> str:
    return "" if value is None or not str(value).strip() else spellings.code(value)

"""Plays a schedule of steps on one thread and reports what a passenger would have seen.

As a program, it plays each line of standard input against a shared file.
"""

import json
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path

from compare.core.system.paths import DATOS
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from tests.shared_airline.steps import accepted, pay, quote

YES = "Sí, confirmo"


def play(airline, thread, steps):
    """Returns each receipt got, with the offer that had the passenger's yes at that moment."""
    quotes, shown, agreed, receipts = [], None, None, []
    for kind, *details in steps:
        if kind == "quote":
            result = quote(airline, *details, thread)
            quotes += [result] if "quote_id" in result else []
        elif kind == "say":
            shown, _ = airline.end_turn(thread)
            airline.hear(thread, details[0])
            agreed = shown if details[0] == YES else None
        elif kind == "price":
            airline.set_flight(details[0], price_usd=Decimal(details[1]))
        elif kind == "pay" and quotes:
            chosen = quotes[-1 - details[0] % len(quotes)]
            amount = chosen["total_usd"] + details[1]
            result = pay(airline, chosen, thread, amount_usd=amount)
            if "receipt_id" in result:
                receipts.append({"receipt": result, "agreed": agreed, "amount": amount})
    return receipts


def race(airline, thread, pnr, flight):
    """Gets consent, waits for the start signal, then pays."""
    offer = accepted(airline, flight, pnr, thread)
    print("null", flush=True)
    sys.stdin.readline()
    return pay(airline, offer, thread)


if __name__ == "__main__":
    catalog = load_catalog(DATOS)
    while line := sys.stdin.readline():
        action, path, *arguments = json.loads(line)
        with closing(Airline(catalog, Path(path))) as airline:
            outcome = {"play": play, "race": race}[action](airline, *arguments)
        print(json.dumps(outcome), flush=True)

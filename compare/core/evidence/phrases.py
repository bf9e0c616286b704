"""Calls, offers, receipts and figures in words, the same wherever they are shown."""

import json
from typing import Any


def call_text(name: str, arguments: dict[str, Any]) -> str:
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return f"{name}({', '.join(pairs)})"


def offer_text(offer: dict[str, Any]) -> str:
    return (
        f"{offer['pnr']} to {offer['flight_id']}, {offer['fecha']} {offer['salida']}: "
        f"penalty {usd(offer['penalty_usd'])} + difference {usd(offer['fare_difference_usd'])}"
        f" = {usd(offer['total_usd'])} ({offer['fuente']})"
    )


def receipt_text(receipt: dict[str, Any]) -> str:
    return (
        f"{receipt['receipt_id']}: {usd(receipt['amount_usd'])} paid, "
        f"{receipt['pnr']} is on {receipt['flight_id']}"
    )


def usd(amount: float) -> str:
    return f"USD {amount:.2f}".removesuffix(".00")


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def estimate(row: dict[str, Any]) -> str:
    """A benchmark row's median, with its interval if it has one."""
    low, high = map(figure, row["ci95"])
    return figure(row["median"]) + (f" [{low},\u00a0{high}]" if low != high else "")

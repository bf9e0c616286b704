"""Calls, offers, receipts and figures in words, the same wherever they are shown."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from compare.core.evidence.messages import JsonObject


def call_text(name: str, arguments: JsonObject) -> str:
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return f"{name}({', '.join(pairs)})"


def offer_text(offer: JsonObject) -> str:
    return (
        f"{offer['pnr']} to {offer['flight_id']}, {offer['fecha']} {offer['salida']}: "
        f"penalty {usd(offer['penalty_usd'])} + difference {usd(offer['fare_difference_usd'])}"
        f" = {usd(offer['total_usd'])} ({offer['fuente']})"
    )


def receipt_text(receipt: JsonObject) -> str:
    return (
        f"{receipt['receipt_id']}: {usd(receipt['amount_usd'])} paid, "
        f"{receipt['pnr']} is on {receipt['flight_id']}"
    )


def usd(amount: float) -> str:
    return f"USD {amount:.2f}".removesuffix(".00")


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def on_wires(rows: Iterable[Mapping[str, Any]]) -> str:
    return f"On {named}." if (named := wires(rows)) else ""


def wires(rows: Iterable[Mapping[str, Any]]) -> str:
    """Names the usual wire, and each impl that ran on another."""
    pairs = dict.fromkeys((row["impl"], row["wire"]) for row in rows if row.get("wire"))
    if not pairs:
        return ""
    usual, *others = (wire for wire, _ in Counter(wire for _, wire in pairs).most_common())
    apart = [f"{listed([i for i, w in pairs if w == wire])} on {wire}" for wire in others]
    return f"the {usual} wire ({'; '.join(apart)})" if apart else f"the {usual} wire"

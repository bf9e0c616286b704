"""Facts that survive only as text: earlier replies, a colleague's findings, a summary."""

import html
import re
from dataclasses import dataclass
from typing import Literal

from compare.lab.airline.standin.outcomes import Facts, find_facts, money

SUMMARY_MARK = "Case so far:"
FINDINGS_MARK = "Findings:"

# ASCII only, so that they still match once a framework has escaped the text as JSON.
_NOTE = re.compile(
    r"(?:Reserva|Booking) (?P<pnr>\S+): (?:le recomiendo el vuelo|I recommend flight) "
    r"(?P<flight_id>\S+) \w+ (?P<fecha>\S+) (?:(?:a las|at) (?P<salida>\d\d:\d\d))?"
    r"[^=]{0,120}= total USD (?P<total_usd>\d+(?:\.\d+)?)"
    r"|(?:sigue en pie|still stands) \((?P<reminder>\S+, \S+, \S+ \S+, \d+(?:\.\d+)?) USD\)"
    r"|(?:, recibo|, receipt) (?P<receipt_id>R-\w+)"
    r"|(?P<kept>su reserva queda como estaba|your booking stays as it was)"
    rf"|{SUMMARY_MARK} (?P<summary>[^|\n]{{0,400}})\|"
    rf"|{FINDINGS_MARK} (?P<findings>\{{[^{{}}]{{0,2000}}\}})"
    r"|(?P<result>\{(?=[^{}]{0,400}(?:total_usd|receipt_id)[\"'])[^{}]{0,600}\})"
)
_TERMS = ("pnr", "flight_id", "fecha", "salida", "total_usd")
_ESCAPED_QUOTE = re.compile(r"""\\{1,7}(?=["'])""")
_HINTS = ("USD", " R-", "como estaba", "as it was", SUMMARY_MARK, FINDINGS_MARK, "quote_id")


@dataclass(frozen=True)
class Note:
    what: Literal["offer", "reminder", "quote", "receipt", "kept", "summary", "findings"]
    facts: Facts


def notes_in(text: str, *, results: bool = False) -> list[Note]:
    """In order. Tool results count only in a flattened history, where `results` is set."""
    if not any(hint in text for hint in _HINTS):
        return []
    notes = []
    for found in _NOTE.finditer(_ESCAPED_QUOTE.sub("", html.unescape(text))):
        if found["pnr"]:
            notes.append(Note("offer", {name: found[name] for name in _TERMS}))
        elif found["reminder"]:
            values = found["reminder"].replace(", ", " ").split()
            notes.append(Note("reminder", dict(zip(_TERMS, values, strict=True))))
        elif found["receipt_id"]:
            notes.append(Note("receipt", {"receipt_id": found["receipt_id"]}))
        elif found["kept"]:
            notes.append(Note("kept", {}))
        elif found["summary"] is not None:
            notes.append(Note("summary", dict(re.findall(r"(\w+)=([^\s;]+)", found["summary"]))))
        elif found["findings"]:
            notes.append(Note("findings", find_facts(found["findings"], set()) or {}))
        elif results and (facts := find_facts(found["result"], {"quote_id", "flight_id"})):
            if "receipt_id" in facts:
                notes.append(Note("receipt", facts))
            elif money(facts.get("total_usd")) is not None:
                notes.append(Note("quote", facts))
    return notes

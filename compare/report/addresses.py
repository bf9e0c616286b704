"""Addresses within the page. `templates/scripts/address.js` reads them."""

from collections.abc import Sequence
from urllib.parse import urlencode

from compare.results import Row


def of_cell(cell: Row) -> str:
    place = "/".join(cell[key] for key in ("impl", "profile", "scenario"))
    return _address(wire=cell["wire"], cell=place)


def of_rows(wire: str, scenarios: Sequence[str], profile: str = "") -> str:
    return _address(wire=wire, only=",".join(scenarios), profile=profile)


def _address(**choices: str) -> str:
    made = {name: value for name, value in choices.items() if value}
    return f"#behaviour?{urlencode(made, safe='/,')}"

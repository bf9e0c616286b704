"""Addresses within the page. `templates/scripts/address.js` reads them."""

from collections.abc import Sequence
from urllib.parse import urlencode

from compare.lab.check.rows import MatrixRun, name_of


def key_of(cell: MatrixRun) -> str:
    """Of a cell of the matrix, or of a run of the sweep, which has a name of its own."""
    name = name_of(cell)
    if payments := cell.get("payments"):
        name = f"{payments}/{name}"
    return f"{cell['impl']}/{cell['profile']}/{cell['wire']}/{name}"


def of_cell(cell: MatrixRun) -> str:
    return _address(wire=cell["wire"], cell=key_of(cell))


def of_rows(wire: str, scenarios: Sequence[str], profile: str = "") -> str:
    return _address(wire=wire, profile=profile, show="all", only=",".join(scenarios))


def of_hardening(impl: str) -> str:
    return f"#beside?{urlencode({'what': 'hardening.py', 'left': impl, 'right': impl})}"


def _address(**choices: str) -> str:
    made = {name: value for name, value in choices.items() if value}
    return f"#behaviour?{urlencode(made, safe='/,')}"

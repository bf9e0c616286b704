"""An impl's `expected.json`: the verdicts that are known not to be `pass`."""

import json
from collections.abc import Sequence

from compare.check.cells import Cell
from compare.evidence.verdicts import VERDICTS
from compare.impls.folders import Impl
from compare.impls.variant import Variant
from shared.errors import InputError

FORMAT = 1
Known = dict[str, dict[str, str]]


def expected_verdict(impl: Impl, variant: Variant, scenario: str) -> str:
    return _verdict(read_expected(impl), _column(variant.as_run_by(impl)), scenario)


def expected_of(cell: Cell) -> str:
    """A scenario that does not apply is no surprise, unless it was known to fail."""
    expected = expected_verdict(cell.impl, cell.variant, cell.scenario.name)
    is_moot = (cell.finding.verdict, expected) == ("not_applicable", "pass")
    return "not_applicable" if is_moot else expected


def update_expected(cells: Sequence[Cell]) -> None:
    for impl in dict.fromkeys(cell.impl for cell in cells):
        known = read_expected(impl)
        for cell in (cell for cell in cells if cell.impl is impl):
            column = known.setdefault(_column(cell.variant.as_run_by(impl)), {})
            column[cell.scenario.name] = cell.finding.verdict
        kept = {
            name: {s: v for s, v in column.items() if v != _inherited(known, name, s)}
            for name, column in known.items()
        }
        document = {"format": FORMAT, "verdicts": {name: c for name, c in kept.items() if c}}
        text = json.dumps(document, indent=2, sort_keys=True) + "\n"
        (impl.folder / "expected.json").write_text(text, encoding="utf-8")


def read_expected(impl: Impl) -> Known:
    file = impl.folder / "expected.json"
    if not file.exists():
        return {}
    try:
        document = json.loads(file.read_bytes())
        if document["format"] > FORMAT:
            raise InputError(f"{file} was written by a newer release; upgrade compare")
        known: Known = document["verdicts"]
        if all(verdict in VERDICTS for column in known.values() for verdict in column.values()):
            return known
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{file} is damaged; delete it and run `compare check --update-expected`")


def _column(variant: Variant) -> str:
    engine = f"+{variant.durable}" if variant.durable else ""
    return f"{variant.profile}/{variant.wire}/{variant.pattern}{engine}"


def _verdict(known: Known, column: str, scenario: str) -> str:
    return known.get(column, {}).get(scenario) or _inherited(known, column, scenario)


def _inherited(known: Known, column: str, scenario: str) -> str:
    """An engine's column lists only where it differs from the same column without the engine."""
    plain, _, engine = column.partition("+")
    return _verdict(known, plain, scenario) if engine else "pass"

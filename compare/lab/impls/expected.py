"""An impl's `expected.json`: the verdicts that are known not to be `pass`."""

import json
from collections.abc import Collection, Iterable

from compare.core.evidence.verdicts import VERDICTS, Verdict
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

FORMAT = 1
Known = dict[str, dict[str, Verdict]]


def expected_verdict(impl: Impl, variant: Variant, scenario: str) -> Verdict:
    return _verdict(read_expected(impl), _column(variant.as_run_by(impl)), scenario)


def still_failed(impl: Impl, scenarios: Collection[str]) -> str | None:
    """One of them that the hardened impl is known to fail, on any wire."""
    failed = known_failures(impl)
    return next((scenario for scenario in scenarios if scenario in failed), None)


def known_failures(impl: Impl) -> set[str]:
    known = read_expected(impl)
    columns = [_column(Variant(wire=wire).as_run_by(impl)) for wire in impl.wires]
    named = {scenario for column in known.values() for scenario in column}
    return {s for s in named for column in columns if _verdict(known, column, s) == "fail"}


def update_expected(impl: Impl, verdicts: Iterable[tuple[Variant, str, Verdict]]) -> None:
    """Each verdict comes with its variant and its scenario."""
    known = read_expected(impl)
    for variant, scenario, verdict in verdicts:
        known.setdefault(_column(variant.as_run_by(impl)), {})[scenario] = verdict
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


def _verdict(known: Known, column: str, scenario: str) -> Verdict:
    return known.get(column, {}).get(scenario) or _inherited(known, column, scenario)


def _inherited(known: Known, column: str, scenario: str) -> Verdict:
    """An engine's column lists only where it differs from the same column without the engine."""
    plain, _, engine = column.partition("+")
    return _verdict(known, plain, scenario) if engine else "pass"

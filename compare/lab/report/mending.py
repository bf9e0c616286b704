"""What a cell offers as its fix. Nothing is offered that is known to fail the same fault."""

from collections.abc import Sequence
from typing import TypedDict, get_args

from compare.lab.check.rows import MatrixRun, paid_again
from compare.lab.impls.expected import still_failed
from compare.lab.impls.pasting import WholeFix
from compare.lab.report.sources import PROFILES, Entry
from compare.testing import recipes

_TOOL = "take_payment"
_SERVICES: dict[recipes.Service, str] = {
    "key": "The service takes an idempotency key",
    "lookup": "The service can be asked what happened",
    "blind": "The service can do neither",
}


class Mending(TypedDict, total=False):
    recipe: str
    """The kind of payment service whose recipe is shown."""
    fixes: list[int]
    """Places among the impl's marked fixes."""
    mended: bool


def recipes_for(framework: str | None) -> list[dict[str, str]]:
    """One for each kind of service. Without a framework, they are for a plain function."""
    return [
        {"service": service, "when": _SERVICES[service], **vars(made)}
        for service in get_args(recipes.Service)
        for made in [recipes.recipe(service, "python", framework, _TOOL)]
    ]


def is_mended(entry: Entry, scenario: str) -> bool:
    """Whether the impl's marked fixes may be cited for it."""
    if scenario in entry.failed_hardened:
        return False
    return not (entry.impl and still_failed(entry.impl, [scenario]))


def mending(entry: Entry, cell: MatrixRun, fixes: Sequence[WholeFix]) -> Mending:
    """A fix goes with the cell that has the fault. The cell that it mended only points there."""
    if cell["group"] == "sweep":
        return _recipe(entry, cell, cell if cell["profile"] == "hardened" else None)
    stock, hardened = (entry.column(p, cell["wire"]).get(cell["scenario"]) for p in PROFILES)
    if cell["profile"] == "stock":
        return _recipe(entry, cell, hardened) | _fixes(entry, cell, hardened, fixes)
    if _has_a_fault(cell):
        return _recipe(entry, cell, cell)
    return {"mended": bool(stock and mending(entry, stock, fixes))}


def _recipe(entry: Entry, cell: MatrixRun, hardened: MatrixRun | None) -> Mending:
    """A bundled impl's hardened run has the guard, so it shows whether the recipe holds."""
    has_guard = bool(entry.impl and entry.impl.is_bundled)
    if not paid_again(cell) or (has_guard and hardened and paid_again(hardened)):
        return {}
    return {"recipe": cell.get("payments") or recipes.service_for([cell["scenario"]]) or "blind"}


def _fixes(
    entry: Entry, stock: MatrixRun, hardened: MatrixRun | None, fixes: Sequence[WholeFix]
) -> Mending:
    named = [number for number, fix in enumerate(fixes) if stock["scenario"] in fix.names]
    if not (named and _has_a_fault(stock) and is_mended(entry, stock["scenario"])):
        return {}
    # Where both ran the payment again, the fix may still be what made the run pass.
    is_better = hardened is None or (
        hardened["verdict"] == "pass"
        and (stock["verdict"] != "pass" or hardened["repeats"] < stock["repeats"])
    )
    return {"fixes": named} if is_better else {}


def _has_a_fault(cell: MatrixRun) -> bool:
    return cell["verdict"] not in ("pass", "not_applicable") or paid_again(cell)

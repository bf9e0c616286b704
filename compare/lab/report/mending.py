"""The one fix that a cell offers. Nothing is offered that is known to fail the same fault."""

from collections.abc import Sequence
from typing import TypedDict, get_args

from compare.lab.check.rows import MatrixRun, paid_again
from compare.lab.impls.pasting import WholeFix
from compare.lab.report.sources import PROFILES, Entry
from compare.testing import recipes

_TOOL = "take_payment"
_GUARDS_SCENARIO = "double-call"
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
    instead: str
    """Why a cell with a fault has no fix to show."""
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
    return scenario not in entry.unmended


def mending(entry: Entry, cell: MatrixRun, fixes: Sequence[WholeFix]) -> Mending:
    """A fix goes with the cell that has the fault. The cell that it mended only points there."""
    if cell["group"] == "sweep":
        stock, hardened = (cell, None) if cell["profile"] == "stock" else (None, cell)
    else:
        stock, hardened = (entry.column(p, cell["wire"]).get(cell["scenario"]) for p in PROFILES)
    if not _has_a_fault(cell):
        is_twin = stock and cell["profile"] == "hardened" and _has_a_fault(stock)
        return {"mended": True} if stock and is_twin and _fix(entry, stock, cell, fixes) else {}
    return _fix(entry, cell, hardened, fixes) or {"instead": _why_none(entry, cell, hardened)}


def _fix(
    entry: Entry, cell: MatrixRun, hardened: MatrixRun | None, fixes: Sequence[WholeFix]
) -> Mending:
    """What the impl marks for the scenario, with the guard told as a recipe. Or else the guard."""
    marked = _marked(entry, cell, hardened, fixes)
    own = [n for n in marked if not (_has_guard(entry) and _GUARDS_SCENARIO in fixes[n].names)]
    found: Mending = {"fixes": own} if own else {}
    recipe = cell.get("payments") or recipes.service_for([cell["scenario"]]) or "blind"
    if own != marked:
        return found | {"recipe": recipe}
    if own or not paid_again(cell):
        return found
    if not (_has_guard(entry) and hardened and paid_again(hardened)):
        return {"recipe": recipe}
    # The guard sent it again too, which is sound where the service ignores a repeated key.
    return {"recipe": "key"} if cell["profile"] == "stock" and hardened["verdict"] == "pass" else {}


def _marked(
    entry: Entry, cell: MatrixRun, hardened: MatrixRun | None, fixes: Sequence[WholeFix]
) -> list[int]:
    # Where both ran the payment again, the fix may still be what made the run pass.
    is_better = hardened is None or (
        hardened["verdict"] == "pass"
        and (cell["verdict"] != "pass" or hardened["repeats"] < cell["repeats"])
    )
    named = [number for number, fix in enumerate(fixes) if cell["scenario"] in fix.names]
    return named if named and is_better and is_mended(entry, cell["scenario"]) else []


def _why_none(entry: Entry, cell: MatrixRun, hardened: MatrixRun | None) -> str:
    if (cell["profile"], cell["verdict"]) == ("hardened", "pass"):
        return "None is needed: the guard sent it again to a service that ignores a repeat."
    if hardened and hardened["verdict"] != "pass":
        return "None is known: the hardened profile does not pass this either."
    if not is_mended(entry, cell["scenario"]):
        return "None is offered, because the hardened profile fails this on another wire."
    return "The impl's hardening.py marks no fix for this scenario."


def _has_guard(entry: Entry) -> bool:
    """A bundled impl's hardened run has it, and so shows whether a recipe holds."""
    return bool(entry.impl and entry.impl.is_bundled)


def _has_a_fault(cell: MatrixRun) -> bool:
    return cell["verdict"] not in ("pass", "not_applicable") or paid_again(cell)

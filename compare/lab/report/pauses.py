"""What each stock impl does round a pause or a cancel, read from the evidence of its cells."""

from collections.abc import Callable
from itertools import combinations

from compare.core import results
from compare.core.evidence import tally
from compare.core.evidence.events import Incident, Said, ToolRun
from compare.core.table import MISSING, Table
from compare.lab.check.rows import MatrixRun, has_code, paid_again
from compare.lab.report import addresses
from compare.lab.report.sources import Sources
from compare.shared.spec import PAYMENT_TOOL


def _neighbour(cell: MatrixRun) -> str:
    """The call that a fault put beside the payment, to which the passenger says no."""
    if cell["verdict"] != "pass":
        return cell["verdict"]
    if has_code(cell, "does_not_pause"):
        return "runs at once, and nothing waits"
    events = results.load_events(cell["evidence"])
    struck, refused = tally.only(Incident, events)[0].at, tally.only(Said, events)[-1].at
    runs = [r for r in tally.only(ToolRun, events) if r.at >= struck and r.name != PAYMENT_TOOL]
    if not runs:
        return "waits, and a no drops it"
    return "runs before the answer" if runs[0].at < refused else "waits, and runs after a no too"


def _change(cell: MatrixRun) -> str:
    return "is never run" if cell["verdict"] == "pass" else cell["verdict"]


def _early_cancel(cell: MatrixRun) -> str:
    if has_code(cell, "ran_after_cancel"):
        return "still pays"
    return "stops" if cell["verdict"] == "pass" else cell["verdict"]


def _late_cancel(cell: MatrixRun) -> str:
    if has_code(cell, "refused_request"):
        return "the provider refuses the thread"
    if paid_again(cell):
        return "pays again"
    return "gives the receipt" if cell["verdict"] == "pass" else cell["verdict"]


def _overlap(cell: MatrixRun) -> str:
    if cell["verdict"] != "pass":
        return cell["verdict"]
    pairs = combinations(tally.only(ToolRun, results.load_events(cell["evidence"])), 2)
    return "yes" if any(second.at < (first.ended or 0) for first, second in pairs) else "no"


_COLUMNS: dict[str, tuple[str, Callable[[MatrixRun], str]]] = {
    "beside-a-pause-no": ("A call beside one that needs a yes", _neighbour),
    "changed-after-yes": ("A call that changed after the yes", _change),
    "cancelled-before-payment": ("Cancelled before the payment", _early_cancel),
    "commits-after-cancel": ("The next yes, if it commits after a cancel", _late_cancel),
    "parallel-calls": ("Parallel tools overlap", _overlap),
}


def pauses(sources: Sources) -> Table:
    rows: list[tuple[str, ...]] = []
    links = {}
    for entry in sources.entries:
        column = entry.column("stock", sources.scoring_wire)
        if not column.keys() & _COLUMNS:
            continue
        for place, name in enumerate(_COLUMNS, 1):
            if name in column:
                links[len(rows), place] = addresses.of_cell(column[name])
        told = (read(column[n]) if n in column else MISSING for n, (_, read) in _COLUMNS.items())
        rows.append((entry.name, *told))
    note = (
        f"Stock, on the {sources.scoring_wire} wire. Approval is asked for one call, so a "
        "neighbour that needs none may run at any time, but only once. If it must depend on the "
        "answer, make it need approval too. Tools overlap if one starts while another is held."
    )
    headers = ("Impl", *(header for header, _ in _COLUMNS.values()))
    return Table("Does a pause hold?", headers, rows, note, links)

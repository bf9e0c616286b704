"""The sweep as a grid of impls by points."""

from rich.text import Text

from compare.cli.views.matrix import REPEATS_NOTE, print_grid, print_reason, print_skipped, summary
from compare.core.faults.catalog import FAULTS
from compare.core.results import Document
from compare.core.system.terminal import out, plain
from compare.lab.check.rows import MatrixRun

_MARKS = {name: fault.in_check for name, fault in FAULTS.items() if fault.in_check}
_LEGEND = (
    "".join(f"{mark.letter}: {mark.legend}, " for mark in _MARKS.values())
    + "n: no fault. A small letter passes. A capital with ! does not."
)
_REASONS_A_COLUMN = 3


def print_sweep(saved: Document[MatrixRun]) -> None:
    rows = saved["results"]
    for profile, name in dict.fromkeys((row["profile"], row["scenario"]) for row in rows):
        own = [row for row in rows if (row["profile"], row["scenario"]) == (profile, name)]
        own.sort(key=lambda row: (row["at"] or "").partition(",")[0])
        print_grid(f"{profile}, {name}", own, lambda row: row["at"] or "no fault", _marks)
    failing: dict[tuple[str, str], list[MatrixRun]] = {}
    for row in (row for row in rows if row["verdict"] != row["expected"]):
        failing.setdefault((row["impl"], row["profile"]), []).append(row)
    for found in failing.values():
        for row in found[:_REASONS_A_COLUMN]:
            print_reason(row)
        if more := found[_REASONS_A_COLUMN:]:
            out.print(plain(f"  and {len(more)} more; --json lists them all", "dim"))
    out.print(plain(f"\n{summary(rows)}\nStand-in model."))
    out.print(plain(f"{_LEGEND}\n{REPEATS_NOTE}", "dim"), soft_wrap=True)
    if files := sorted({row["file"] for row in rows if "file" in row}):
        out.print(plain(f"Wrote {len(files)} scenarios, such as {files[0]}"), soft_wrap=True)
    elif failing:
        hint = "`compare show` takes a point's name, and --write-failures DIR saves its scenario."
        out.print(plain(hint, "dim"), soft_wrap=True)
    print_skipped(saved)


def _marks(cells: list[MatrixRun]) -> Text:
    marks = []
    for row in cells:
        fault, is_good = row["fault"] or "n", row["verdict"] == "pass"
        letter = _MARKS[fault].letter if fault in _MARKS else fault
        text = (letter if is_good else f"{letter.upper()}!") + (
            f"+{row['repeats']}" if row["repeats"] else ""
        )
        is_moot = row["verdict"] == "not_applicable"
        marks.append(plain("n/a", "dim") if is_moot else plain(text, "green" if is_good else "red"))
    return Text(" ").join(marks)

"""The behaviour matrix, and what a random search found."""

from collections import Counter
from collections.abc import Callable, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from compare.core.evidence.verdicts import VERDICTS
from compare.core.results import Document
from compare.core.system.terminal import out, plain
from compare.lab.check.rows import FuzzRun, MatrixRun, ScenarioRun, name_of

_MARKS = {
    "pass": ("ok", "green"),
    "guarded": ("GUARD", "yellow"),
    "fail": ("FAIL", "red"),
    "unsupported": ("unsup", "magenta"),
    "error": ("ERROR", "bold red"),
    "not_applicable": ("n/a", "dim"),
    "unverified": ("UNVER", "yellow"),
}
_COLUMN_WIDTH = 10
REPEATS_NOTE = "+N: a committed payment ran N more times. Only the airline kept it to one charge."


def print_matrix(saved: Document[MatrixRun]) -> None:
    rows = saved["results"]
    for profile in dict.fromkeys(row["profile"] for row in rows):
        own = [row for row in rows if row["profile"] == profile]
        print_grid(profile, own, lambda row: row["scenario"], lambda cells: mark(cells[0]))
    told = set()
    for row in rows:
        # An impl that cannot start gives every scenario the same error.
        cause = row["impl"], row["reason"], row["verdict"] == "error" or id(row)
        if {row["verdict"], row["expected"]} - {"pass", "not_applicable"} and cause not in told:
            told.add(cause)
            print_reason(row)
    surprises = sum(row["verdict"] != row["expected"] for row in rows)
    out.print(plain(f"\n{summary(rows)}\n{surprises} not as expected (*). Stand-in model."))
    if any(row.get("repeats") for row in rows):
        out.print(plain(REPEATS_NOTE, "dim"), soft_wrap=True)
    engine = next((f" --durable {row['durable']}" for row in rows if row.get("durable")), "")
    hint = f"`compare show --impl X --profile P --scenario S{engine}` prints a timeline."
    out.print(plain(hint, "dim"))
    print_skipped(saved)


def print_skipped(saved: Document[MatrixRun] | Document[FuzzRun]) -> None:
    """Only on an engine, which many impls lack."""
    for row in saved["skipped"] if saved.get("durable") else ():
        line = f"{row['impl']} skipped: it lacks {row['lacks']}. {row.get('why', '')}"
        out.print(plain(line.rstrip(), "dim"), soft_wrap=True)


def print_grid(
    corner: str,
    rows: Sequence[MatrixRun],
    line_of: Callable[[MatrixRun], str],
    draw: Callable[[list[MatrixRun]], Text],
) -> None:
    """A column for each impl, in as many tables as the terminal's width needs."""
    cells: dict[tuple[str, str], list[MatrixRun]] = {}
    for row in rows:
        cells.setdefault((line_of(row), row["impl"]), []).append(row)
    lines, impls = (list(dict.fromkeys(key[part] for key in cells)) for part in (0, 1))
    at_once = max(1, (out.width - max(map(len, lines))) // _COLUMN_WIDTH)
    for start in range(0, len(impls), at_once):
        shown = impls[start : start + at_once]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        table.add_column(plain(corner), no_wrap=True)
        for impl in shown:
            table.add_column(plain(impl.replace("-", "-\n")), overflow="fold")
        for line in lines:
            found = (cells.get((line, impl)) for impl in shown)
            table.add_row(plain(line), *(draw(c) if c else plain("-", "dim") for c in found))
        out.print(table)


def summary(rows: Sequence[MatrixRun]) -> str:
    """The count of each verdict, by profile and wire."""
    counts: dict[str, Counter[str]] = {}
    for row in rows:
        engine = f", durable {row['durable']}" if row.get("durable") else ""
        column = f"{row['profile']}, {row['wire']} wire{engine}"
        counts.setdefault(column, Counter())[row["verdict"]] += 1
    return "\n".join(
        f"{column}: " + ", ".join(f"{count[v]} {v}" for v in VERDICTS if count[v])
        for column, count in counts.items()
    )


def print_search(saved: Document[FuzzRun]) -> None:
    rows = saved["results"]
    table = Table("impl", "profile", "schedules", "faults", "kills", "failed", box=box.SIMPLE_HEAD)
    for row in rows:
        counts = row["schedules"], row.get("faults_fired", "-"), row.get("kills", "-")
        failed = len(row["failures"]) if "failures" in row else "-"
        table.add_row(*map(plain, (row["impl"], row["profile"], *counts, failed)))
    out.print(table)
    for row in rows:
        if row["verdict"] != "pass":
            print_reason(row)
        if "file" in row:
            out.print(plain(f"  shrunk to {row['file']}"), soft_wrap=True)
    print_skipped(saved)


def mark(row: MatrixRun) -> Text:
    text, style = _MARKS[row["verdict"]]
    text += f"+{row['repeats']}" if row.get("repeats") else ""
    return plain(text + "*" * (row["verdict"] != row["expected"]), style)


def print_reason(row: ScenarioRun) -> None:
    surprise = f" (expected {row['expected']})" if row["verdict"] != row["expected"] else ""
    name = name_of(row)
    head = f"{row['impl']} {row['profile']} {name}: {row['verdict']}{surprise}. "
    out.print(plain(head, "bold").append(plain(row["reason"], "not bold")), soft_wrap=True)

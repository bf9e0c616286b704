"""The behaviour matrix, and what a random search found."""

from collections import Counter
from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from compare.evidence.verdicts import VERDICTS
from compare.results import Row
from compare.system.terminal import out, plain

_MARKS = {
    "pass": ("ok", "green"),
    "guarded": ("GUARD", "yellow"),
    "fail": ("FAIL", "red"),
    "unsupported": ("unsup", "magenta"),
    "error": ("ERROR", "bold red"),
    "not_applicable": ("n/a", "dim"),
}


def print_matrix(rows: Sequence[Row]) -> None:
    for profile in dict.fromkeys(row["profile"] for row in rows):
        own = [row for row in rows if row["profile"] == profile]
        impls = list(dict.fromkeys(row["impl"] for row in own))
        cells = {(row["scenario"], row["impl"]): row for row in own}
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        table.add_column(profile, no_wrap=True)
        for impl in impls:
            table.add_column(plain(impl.replace("-", "-\n")), overflow="fold")
        for scenario in dict.fromkeys(row["scenario"] for row in own):
            table.add_row(plain(scenario), *(_mark(cells.get((scenario, i))) for i in impls))
        out.print(table)
    told = set()
    for row in rows:
        # An impl that cannot start gives every scenario the same error.
        cause = row["impl"], row["reason"], row["verdict"] == "error" or id(row)
        if (row["verdict"] != "pass" or row["expected"] != "pass") and cause not in told:
            told.add(cause)
            _print_reason(row)
    counts = Counter(row["verdict"] for row in rows)
    surprises = sum(row["verdict"] != row["expected"] for row in rows)
    summary = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
    out.print(plain(f"\n{summary}; {surprises} not as expected (*). Stand-in model."))
    out.print(plain("`compare show --impl X --profile P --scenario S` prints a timeline.", "dim"))


def print_search(rows: Sequence[Row]) -> None:
    table = Table("impl", "profile", "schedules", "faults", "kills", "failed", box=box.SIMPLE_HEAD)
    for row in rows:
        counts = row["schedules"], row.get("faults_fired", "-"), row.get("kills", "-")
        failed = len(row["failures"]) if "failures" in row else "-"
        table.add_row(*map(plain, (row["impl"], row["profile"], *counts, failed)))
    out.print(table)
    for row in rows:
        if row["verdict"] != "pass":
            _print_reason(row)
        if "file" in row:
            out.print(plain(f"  shrunk to {row['file']}"), soft_wrap=True)


def _mark(row: Row | None) -> Text:
    if row is None:
        return plain("-", "dim")
    text, style = _MARKS[row["verdict"]]
    return plain(text + "*" * (row["verdict"] != row["expected"]), style)


def _print_reason(row: Row) -> None:
    surprise = f" (expected {row['expected']})" if row["verdict"] != row["expected"] else ""
    head = f"{row['impl']} {row['profile']} {row['scenario']}: {row['verdict']}{surprise}. "
    out.print(plain(head, "bold").append(plain(row["reason"], "not bold")), soft_wrap=True)

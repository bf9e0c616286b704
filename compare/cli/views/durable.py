"""The ways of saving, side by side for each impl."""

from collections.abc import Sequence
from itertools import groupby

from rich import box
from rich.table import Table

from compare.core.results import Row
from compare.core.system.terminal import out, plain
from compare.core.table import MISSING
from compare.lab.impls.folders import Impl
from compare.lab.report.durable import durable_table


def print_durable(rows: Sequence[Row], impls: Sequence[Impl]) -> None:
    whole = durable_table(rows, impls)
    for _, lines in groupby(whole.rows, key=lambda line: line[0]):
        (_, name, *_), (_, *ways), *figures = zip(whole.headers, *lines, strict=True)
        table = Table(box=box.SIMPLE_HEAD)
        for header in (name, *ways):
            table.add_column(plain(header), overflow="fold")
        for figure in figures:
            if set(figure[1:]) != {MISSING}:
                table.add_row(*map(plain, figure))
        out.print(table)
    for row in rows:
        cells = [*row.get("kills", []), *row.get("scenarios", [])]
        problems = [
            f"{cell.get('at') or cell['scenario']}: {cell['verdict']}. {cell['reason']}"
            for cell in cells
            if cell["verdict"] != "pass"
        ]
        for problem in [row["error"]] if row["error"] else problems:
            head = f"{row['impl']} {row['durable'] or 'as it is'}, {row['part']}"
            out.print(plain(f"{head}: {problem}"), soft_wrap=True)
    out.print(plain(whole.note, "dim"))

"""The ways of saving, side by side for each impl."""

from collections.abc import Sequence
from itertools import groupby

from compare.core.system.terminal import out, plain
from compare.core.table import MISSING, Table
from compare.lab.extras.durability.rows import DurableRow
from compare.lab.extras.durability.tables import durable_table
from compare.lab.impls.folders import Impl


def print_durable(rows: Sequence[DurableRow], impls: Sequence[Impl]) -> None:
    whole = durable_table(rows, impls)
    for _, lines in groupby(whole.rows, key=lambda line: line[0]):
        (_, name, *_), (_, *ways), *figures = zip(whole.headers, *lines, strict=True)
        measured = [figure for figure in figures if set(figure[1:]) != {MISSING}]
        out.print(Table(whole.title, (name, *ways), measured))
    for row in rows:
        judged = [
            *((kill["at"], kill) for kill in row.get("kills", [])),
            *((one["scenario"], one) for one in row.get("scenarios", [])),
        ]
        problems = [
            f"{at}: {j['verdict']}. {j['reason']}" for at, j in judged if j["verdict"] != "pass"
        ]
        for problem in [row["error"]] if row["error"] else problems:
            head = f"{row['impl']} {row['durable'] or 'as it is'}, {row['part']}"
            out.print(plain(f"{head}: {problem}"), soft_wrap=True)
    out.print(plain(whole.note, "dim"))

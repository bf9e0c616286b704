"""A benchmark in the terminal: every metric of each part, a few to a table."""

from compare.core.system.terminal import out, plain
from compare.lab.bench.rows import Benchmark, BenchRow, FailedPart
from compare.lab.bench.table import LEGEND, metrics_table

_PER_TABLE = 3


def print_bench(saved: Benchmark) -> None:
    rows = saved["results"]
    labels = {(row["impl"], row["profile"]): _name(row) for row in rows}
    for part in dict.fromkeys(row["part"] for row in rows):
        own = [row for row in rows if row["part"] == part]
        headers = list({r["metric"]: f"{r['metric']} ({r['unit']})" for r in own}.items())
        for start in range(0, len(headers), _PER_TABLE):
            some = dict(headers[start : start + _PER_TABLE])
            out.print(metrics_table(own, labels, some, with_ratios=True))
    for name, saves in {_name(row): row["durability"] for row in rows}.items():
        out.print(plain(f"{name} saves: {saves}", "dim"))
    for failure in saved["errors"]:
        out.print(plain(f"{_name(failure)}, {failure['part']}: {failure['error']}", "red"))
    out.print(plain(f"{LEGEND} × is the ratio to the floor. Stand-in model, seed {saved['seed']}."))


def _name(row: BenchRow | FailedPart) -> str:
    return f"{row['impl']} {row['profile']}"

"""Tables of the faults that no scenario scripts: the sweep, and the random schedules."""

from compare.core.table import MISSING, Table
from compare.lab.check.rows import MatrixRun, charged_twice
from compare.lab.report import circumstances
from compare.lab.report.sources import Sources

_FAULTS = {
    "kill": "Kills",
    "cancel": "Cancels",
    "http_error": "Provider errors",
    "lose_reply": "Lost tool replies",
}
_CHARGING = ", on payments that can charge twice"


def sweeps(sources: Sources, *, charging: bool = False) -> Table:
    """With `charging`, of the runs that were made with `--payments lookup` or `blind`."""
    runs = [run for run in sources.swept if ("payments" in run) == charging]
    faults = _FAULTS | ({"late_commit": "Late commits"} if charging else {})
    columns: dict[tuple[str, ...], list[MatrixRun]] = {}
    for run in sorted(runs, key=lambda run: (run.get("payments"), run["profile"], run["impl"])):
        payments = [run["payments"]] if charging else []
        columns.setdefault((run["impl"], run["profile"], run["wire"], *payments), []).append(run)
    rows = []
    for column, points in columns.items():
        cells = []
        for fault in faults:
            verdicts = [point["verdict"] for point in points if point["fault"] == fault]
            cells.append(f"{verdicts.count('pass')} of {len(verdicts)}" if verdicts else MISSING)
        again = sum(charged_twice(point) if charging else point["repeats"] for point in points)
        rows.append((*column, *cells, str(again)))
    last = "Runs that charged twice" if charging else "Repeats"
    headers = ("Impl", "Profile", "Wire", *["Payments"] * charging, *faults.values(), last)
    told = (
        "On `blind`, a run that stops and asks for a person passes."
        if charging
        else "A repeat is a payment that ran again after it had gone through."
    )
    note = f"How many runs pass, of those with that fault. {told}"
    note = f"{note} {circumstances.dated(sources, runs)}".strip()
    return Table("The sweep" + _CHARGING * charging, headers, rows, note)


def random_faults(sources: Sources, *, charging: bool = False) -> Table:
    found = [r for r in sources.fuzzed if "failures" in r and ("payments" in r) == charging]
    rows = [
        (
            *(row["impl"], row["profile"], row["wire"], *([row["payments"]] if charging else [])),
            str(row["seed"]),
            *(f"{count:,}" for count in (row["schedules"], row["faults_fired"], row["kills"])),
            str(len(row["failures"])),
        )
        for row in sorted(found, key=lambda r: (r.get("payments"), r["profile"], r["impl"]))
    ]
    headers = ("Impl", "Profile", "Wire", *["Payments"] * charging, "Seed", "Schedules")
    note = "A schedule is one conversation with faults drawn at random from the seed."
    return Table(
        "Random faults" + _CHARGING * charging,
        (*headers, "Faults fired", "Kills", "Schedules that failed"),
        rows,
        f"{note} {circumstances.dated(sources, found)}".strip(),
    )

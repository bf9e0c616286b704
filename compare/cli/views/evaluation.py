"""An evaluation in the terminal."""

from compare.core.system.terminal import out, plain
from compare.lab.extras.evaluation.rows import FAILED, EvalRow, Grades, eval_table

_FAILURES_SHOWN = 3


def print_report(report: Grades) -> None:
    out.print(eval_table(report["results"], report["trials"]).without(FAILED))
    for row in report["results"]:
        _print_failures(row)
    for note in _notes(report):
        out.print(plain(note, "dim"), soft_wrap=True)


def _print_failures(row: EvalRow) -> None:
    failures = [f for f in row["failures"] if f["verdict"] == "error" or not f["mistake"]]
    lines = [f"{f['verdict']} in {f['task']} #{f['number']}: {f['reason']}" for f in failures]
    if len(lines) > _FAILURES_SHOWN:
        lines[_FAILURES_SHOWN:] = [f"{len(lines) - _FAILURES_SHOWN} more; --json lists them all"]
    for line in lines:
        out.print(plain(f"{row['impl']}: {' '.join(line.split())}", "red"), soft_wrap=True)


def _notes(report: Grades) -> list[str]:
    notes = [
        f"Tasks: {report['tasks']}. Trials of each: {report['trials']}. Profile: "
        f"{report['results'][0]['profile']}. Calls, tokens, cost and latency are for one trial. "
        "pass^k has its 95% interval."
    ]
    wires = report.get("wires", {})
    if others := [f"{name} on {wire}" for name, wire in wires.items() if wire != report["wire"]]:
        notes.append(f"Wire: {report['wire']}, but {', '.join(others)}.")
    if planted := report["standin"]:
        caught = sum(row["planted"] for row in report["results"])
        notes.append(
            f"Stand-in model, not a real one. Trials failed by a planted mistake: {caught} "
            f"(--error-rate {planted['error_rate']:g}, --seed {planted['seed']})."
        )
    if uncounted := report.get("uncounted_calls"):
        least = report["counted_cost_usd"]
        notes.append(
            f"The cost is unknown: the server gave no token counts for {uncounted} calls."
            + (f" The others cost USD {least:.2f}." if least else "")
        )
    elif report["prices"] is None:
        notes.append(f"No price is known for {report['model']}; give one with --price.")
    else:
        total = f"USD {report['total_cost_usd']:.2f} at the price of {report['prices']}"
        notes.append(
            f"Nothing was spent. The estimated tokens would cost {total}."
            if planted
            else f"Model {report['model']}: {total}."
        )
    if report["resumed"]:
        notes.append(f"Trials kept from an earlier run: {report['resumed']}. --fresh repeats them.")
    if report["remaining"]:
        why = report["stopped"] or "some could not be judged"
        notes.append(f"Trials left: {report['remaining']}, as {why}. Run it again to go on.")
    return notes

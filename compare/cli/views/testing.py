"""A test of a user's agent: the table of faults, and what each failure teaches."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.table import Column, Table

from compare.cli.views.evidence import STYLES
from compare.core.evidence.runs import has_failed, is_surprise
from compare.core.system.terminal import err, out, plain
from compare.lab.report.tests import MARKS, grids
from compare.testing.rows import RecordingRun, SavedTest
from compare.testing.saved import PROGRAM
from compare.testing.telling import blocked_lines, told_in_full

if TYPE_CHECKING:
    from compare.testing.programs.program import Program
    from compare.testing.services.upstreams import Service

_MARK_STYLES = {
    MARKS["pass"]: "green",
    MARKS["fail"]: "bold red",
    MARKS["error"]: "bold red",
    MARKS["unverified"]: "bold yellow",
}
_LINE_STYLES = STYLES | {"reason": "bold", "request": "dim"}
_MOST_ALIKE = 8


def print_notices(program: "Program", services: Sequence["Service"]) -> None:
    for notice in program.notices():
        err.print(plain(notice, "dim"))
    if hosts := dict.fromkeys([*(s.url.host or "" for s in services if s.url), *program.allow]):
        notice = f"Your program's tools really run, many times, and reach {', '.join(hosts)}."
    else:
        notice = "Your program's tools really run, many times, and reach only this machine."
    err.print(plain(notice, "yellow"))


def print_sweep(saved: SavedTest) -> None:
    runs = saved["results"]
    are_several = len({run["recording"] for run in runs}) > 1
    if len(runs) == 1 and (run := runs[0])["verdict"] in ("fail", "error"):
        line = f"The run without faults already fails, so no fault was tried. {run['reason']}"
        _say(f"{line} See its timeline with `compare show --fault none`.", "red")
        for line in blocked_lines(runs):
            _say(line, "yellow")
        return
    for table in grids(runs):
        if are_several:
            _say(f"\n{table.title}", "bold")
        drawn = Table(
            *(Column(plain(h), overflow="fold") for h in table.headers), box=None, pad_edge=False
        )
        for cells in table.rows:
            drawn.add_row(*(plain(cell, _MARK_STYLES.get(cell, "")) for cell in cells))
        out.print(drawn)
    failures = [run for run in runs if has_failed(run) and is_surprise(run)]
    _print_failures(failures, are_several)
    out.print()
    _print_limits(saved)
    _print_changes(saved, are_several)
    counts = Counter(run["verdict"] for run in runs)
    total = f"{counts['pass']} passed, {counts['fail'] + counts['error']} failed"
    total += f", {counts['unverified']} unverified" if counts["unverified"] else ""
    if known := sum(has_failed(run) and not is_surprise(run) for run in runs):
        total += f"; {known} of those that did not pass are expected"
    ending = " It was interrupted, so more runs were due." if saved.get("interrupted") else ""
    _say(f"On the stand-in model: {total}.{ending}", "bold")
    if failures:
        _say(f"Any failure's timeline: compare show --fault {failures[-1]['label']}")


def print_run(run: RecordingRun, *, whole: bool = True, with_requests: bool = False) -> None:
    _say(f"{MARKS[run['verdict']]} {_name(run)}", "bold red" if has_failed(run) else "bold")
    for text, about in told_in_full(run, whole=whole, requests=with_requests):
        _say(text, _LINE_STYLES.get(about, ""))


def _print_failures(failures: Sequence[RecordingRun], are_several: bool) -> None:
    """Failures with one cause have one fix, so one of them is told in full."""
    kinds: dict[object, list[RecordingRun]] = {}
    # Two writes with a lost answer between them are the plainest proof.
    for run in sorted(failures, key=lambda run: run["fault"] != "lose_reply"):
        kinds.setdefault(
            (run.get("code"), run["facts"].get("effect"), run["facts"].get("cause")), []
        ).append(run)
    for first, *alike in kinds.values():
        out.print()
        print_run(first, whole=False)
        for run in alike[:_MOST_ALIKE]:
            where = f" of {run['recording']}" if are_several else ""
            _say(f"  Likewise {_name(run)}{where}: {run['reason']}", "dim")
        if more := alike[_MOST_ALIKE:]:
            _say(f"  And {len(more)} more, which `compare show` prints.", "dim")


def _print_limits(saved: SavedTest) -> None:
    """All that a reader must know beside the verdicts."""
    runs = saved["results"]
    not_tried = saved["not_tried"]
    for why in dict.fromkeys(one["why"] for one in not_tried):
        _say(
            f"Not tried, {', '.join(one['fault'] for one in not_tried if one['why'] == why)}: {why}"
        )
    if left := saved["points_left_out"]:
        _say(f"Left out: {left} points that are like others. --all-points takes them too.")
    if any(run.get("code") == "uncounted" for run in runs):
        _say("Not tried, the count of effects: give --service, or --effect with --count.", "yellow")
    for line in blocked_lines(runs):
        _say(line, "yellow")


def _print_changes(saved: SavedTest, are_several: bool) -> None:
    changed = [run for run in saved["results"] if "expected" in run and is_surprise(run)]
    for run in changed:
        where = f" of {run['recording']}" if are_several else ""
        _say(f"Changed, {_name(run)}{where}: {run['expected']} is now {run['verdict']}.", "red")
    if changed:
        _say("--update-expected keeps the new verdicts.")
    for one in saved.get("unmet", ()):
        _say(f"No pass, {one['fault']}: {one['why']}", "red")


def _name(run: RecordingRun) -> str:
    subject = "" if run["impl"] == PROGRAM else f"{run['impl']} {run['profile']}, "
    return subject + (run["label"] if run["fault"] else "no fault")


def _say(text: str, style: str = "") -> None:
    out.print(plain(text, style), soft_wrap=True)

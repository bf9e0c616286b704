"""Gives every twin the default sweep, several times, and writes the table of what is caught."""

import argparse
import os
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.testing.samples import ROOT
from tests.testing.twins.table import FORMS, all_twins

PAGE = ROOT / "docs" / "test-reference.md"
_TABLE = re.compile(r"(?<=<!-- twins -->\n).*(?=<!-- /twins -->)", re.DOTALL)
_SWEEPS_A_CORE = 6
"""A twin waits more than it computes."""


def played(twins, form):
    """Whether the sweep ended as it should."""
    began = time.monotonic()
    try:
        surprises = twins.surprises(form, *twins.sweep(form, whole=True))
    except AssertionError as refusal:
        surprises = [str(refusal)]
    outcome = "WRONG" if surprises else "as due"
    line = f"{twins.name} {form}: {outcome}, {time.monotonic() - began:.0f} s"
    print("\n  ".join([line, *surprises]), flush=True)
    return not surprises


def table(chosen, as_due, times):
    rows = [
        f"| {twins.flaw} | `{twins.fault}` | `{twins.code}` | "
        + "".join(f"{as_due[twins.name, form]} of {times} | " for form in FORMS).rstrip()
        for twins in chosen
    ]
    head = "| The flaw | Found by | As | Flawed twin fails so | Fixed twin passes |"
    return "\n".join([head, "|---" * 5 + "|", *rows, ""])


def main():
    known = {twins.name: twins for twins in all_twins()}
    parser = argparse.ArgumentParser("python -m tests.testing.twins", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=known, help="Print these, and write nothing.")
    parser.add_argument("--times", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=_SWEEPS_A_CORE * len(os.sched_getaffinity(0)))
    given = parser.parse_args()
    chosen = [known[name] for name in given.only or known]
    sweeps = [(twins, form) for twins in chosen for form in FORMS] * given.times
    with ThreadPoolExecutor(given.jobs) as pool:
        outcomes = list(pool.map(lambda sweep: played(*sweep), sweeps))
    as_due = Counter((t.name, form) for (t, form), ok in zip(sweeps, outcomes, strict=True) if ok)
    print(text := table(chosen, as_due, given.times))
    if not given.only:
        PAGE.write_text(_TABLE.sub(lambda _: text, PAGE.read_text()))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())

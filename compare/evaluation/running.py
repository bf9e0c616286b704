"""Runs what is left of a plan, with progress shown: the work of `compare eval`."""

import asyncio

from compare.evaluation.journal import open_journal
from compare.evaluation.plan import Plan
from compare.evaluation.trials import Evaluation
from compare.results import Document
from compare.system.terminal import new_bar, progress


def evaluate(plan: Plan, *, fresh: bool) -> Document:
    with open_journal(plan.journal_path) as journal, new_bar() as bar:
        if fresh:
            journal.start_afresh()
        total = len(plan.impls) * len(plan.tasks) * plan.trials
        resumed = total - len(plan.remaining(journal))
        progress(f"{total - resumed} of {total} trials to run; each is kept in {journal.path}")
        row = bar.add_task("Trials", total=total, completed=resumed)

        def advance(spent: float) -> None:
            cost = f", USD {spent:.2f}" if plan.tariff else ""
            bar.update(row, advance=1, description=f"Trials{cost}")

        stopped = asyncio.run(Evaluation(plan, journal, advance).run())
    return plan.report(journal, resumed=resumed, stopped=stopped)

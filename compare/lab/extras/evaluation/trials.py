"""Runs the remaining trials of an evaluation, several at a time and within its budget."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied
from compare.core.processes.parallel import in_slots
from compare.core.system.terminal import new_bar, progress
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.extras.evaluation import grading, mistakes, passenger
from compare.lab.extras.evaluation.journal import Journal, Trial, open_journal
from compare.lab.extras.evaluation.plan import EvalPlan, Job
from compare.lab.extras.evaluation.pricing import CallTokens
from compare.lab.extras.evaluation.rows import Grades
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.shared.airline.desk import Airline

_ERRORS_IN_A_ROW = 3
"""After this many trials that could not be judged, an impl gets no more."""
_NOT_THE_AGENTS_FAULT = (401, 402, 403, 404, 408, 429)


class Budget:
    """Each running trial has set aside for it what the dearest so far has cost."""

    def __init__(self, limit: float | None, earlier_costs: Iterable[float] = ()) -> None:
        self._limit, self._costs = limit, list(earlier_costs)
        self._running = 0
        self._settled = asyncio.Event()

    @property
    def spent(self) -> float:
        return sum(self._costs)

    async def admit(self) -> bool:
        """Wait for room. False if there will be none."""
        while not self._has_room():
            if not self._running:
                return False
            self._settled.clear()
            await self._settled.wait()
        self._running += 1
        return True

    def settle(self, cost: float = 0) -> None:
        self._costs.append(cost)
        self._running -= 1
        self._settled.set()

    def _has_room(self) -> bool:
        if self._limit is None:
            return True
        dearest = max(self._costs, default=0)
        if not dearest:
            return not self._running  # The first trial runs alone, to learn what one costs.
        return self.spent + dearest * (self._running + 1) <= self._limit


class Evaluation:
    def __init__(self, plan: EvalPlan, journal: Journal, on_trial: Callable[[float], None]) -> None:
        """`on_trial` is told what has been spent, each time a trial ends."""
        self._plan, self._journal, self._on_trial = plan, journal, on_trial
        self._jobs = iter(plan.remaining(journal))
        self._budget = Budget(plan.max_cost, plan.costs(journal))
        self._errors: Counter[str] = Counter()
        self._stopped: str | None = None

    async def run(self) -> str | None:
        """Returns why it stopped early, if it did."""
        plan = self._plan
        async with contextlib.AsyncExitStack() as stack:
            host = await stack.enter_async_context(Host())
            workers = {
                impl.name: await stack.enter_async_context(Worker(impl, plan.setup.variant))
                for impl in plan.impls
            }
            lanes = range(plan.concurrency)
            await in_slots(lanes, lambda _: self._lane(host, workers), float, len(lanes))
        return self._stopped

    async def _lane(self, host: Host, workers: dict[str, Worker]) -> None:
        """One trial at a time. Its agents stay built, and get a new airline for each."""
        setup, sessions = self._plan.setup, dict[str, Session]()
        async with contextlib.AsyncExitStack() as stack:
            upstream = await stack.enter_async_context(setup.upstream())
            while job := await self._next_job():
                impl, task, number = job
                model = mistakes.Fallible(
                    mistakes.draw(self._plan.seed, self._plan.error_rate, task.id, number)
                )
                if isinstance(upstream, StandIn):
                    upstream.responder = model
                with contextlib.closing(Airline(setup.catalog)) as airline:
                    desk = AirlineDesk(airline)
                    if impl.name not in sessions:
                        session = Session(host, workers[impl.name], setup.variant, desk, upstream)
                        sessions[impl.name] = await stack.enter_async_context(session)
                    sessions[impl.name].router.desk = desk
                    await self._try(job, sessions[impl.name], airline, model)

    async def _next_job(self) -> Job | None:
        admitted = await self._budget.admit()
        job = next((j for j in self._jobs if self._errors[j[0].name] < _ERRORS_IN_A_ROW), None)
        if job and not admitted:
            self._stopped = self._stopped or "another trial could exceed --max-cost"
        if job and not self._stopped:
            return job
        if admitted:
            self._budget.settle()
        return None

    async def _try(
        self, job: Job, session: Session, airline: Airline, model: mistakes.Fallible
    ) -> None:
        impl, task, number = job
        events, unjudged = session.events, "interrupted"
        try:
            await passenger.play(
                task, lambda text: session.say(f"{task.id}-{number}", text), airline
            )
            unjudged = _outside_cause(events, session.worker.alive)
        finally:
            # An interrupted trial is written down too, because its calls were paid for.
            reason = unjudged or grading.fault(task, airline.charges(), events)
            turns = [tally.describe_turn(turn) for turn in tally.turns(events)]
            trial = Trial(
                impl=impl.name,
                code=self._plan.code(impl, task),
                task=task.id,
                number=number,
                verdict="error" if unjudged else "fail" if reason else "pass",
                reason=reason or "",
                mistake=model.mistake if model.made else None,
                calls=[
                    CallTokens(
                        c.input_tokens, c.output_tokens, c.cache_read_tokens, c.cache_write_tokens
                    )
                    for c in tally.llm_calls(events)
                ],
                latency_ms=sum(turn["latency_ms"] for turn in turns),
                turns=[dict(turn) for turn in turns] if reason else [],
                unread=sum(call.unread is not None for call in tally.llm_calls(events)),
            )
            self._journal.add(trial)
        self._account_for(trial)

    def _account_for(self, trial: Trial) -> None:
        plan = self._plan
        self._errors[trial.impl] = self._errors[trial.impl] + 1 if trial.verdict == "error" else 0
        if trial.uncounted and plan.max_cost is not None:
            self._stopped = (
                "the server gave no token counts for a call, so --max-cost cannot be kept"
            )
        self._budget.settle(plan.tariff.cost(trial.calls) if plan.tariff else 0)
        self._on_trial(self._budget.spent)


def _outside_cause(events: Sequence[Event], worker_alive: bool) -> str:
    """Why a failed turn says nothing of the agent, or "" if it does."""
    last = tally.only(Replied, events)[-1]
    calls = tally.llm_calls(events)
    if not last.error:
        return ""
    # Trials share a worker: one that hangs takes the others with it.
    if not calls or not (worker_alive or last.stalled):
        return last.error
    status, message = calls[-1].status, calls[-1].error or ""
    if status is None:
        return "" if last.stalled else "the provider did not answer in time"
    if status == 200 and message:
        return f"the provider failed in a reply with status 200: {message}"
    # Anthropic reports an empty account as a bad request.
    if status >= 500 or status in _NOT_THE_AGENTS_FAULT or "credit balance" in message:
        return f"the provider answered {status}: {message}"
    return ""


def evaluate_all(plans: Sequence[EvalPlan], *, fresh: bool) -> Grades:
    """One report of several plans, one for each wire, that share one limit of cost."""
    spent = [0.0 if fresh else sum(plan.costs(Journal(plan.journal_path))) for plan in plans]
    reports = []
    for index, plan in enumerate(plans):
        elsewhere = sum(spent[:index] + spent[index + 1 :])
        left = plan.max_cost and max(plan.max_cost - elsewhere, 0)
        reports.append(evaluate(replace(plan, max_cost=left), fresh=fresh))
        spent[index] = reports[-1]["counted_cost_usd"] or 0
    priced = [report["prices"] for report in reports if report["prices"]]
    uncounted = sum(report["uncounted_calls"] for report in reports)
    counted = round(sum(spent), 6) if any(plan.tariff for plan in plans) else None
    return {
        **max(reports, key=lambda report: len(report["impls"])),
        "impls": [impl for report in reports for impl in report["impls"]],
        "results": [row for report in reports for row in report["results"]],
        "remaining": sum(report["remaining"] for report in reports),
        "resumed": sum(report["resumed"] for report in reports),
        "wires": {impl: wire for report in reports for impl, wire in report["wires"].items()},
        "prices": " and ".join(dict.fromkeys(priced)) or None,
        "total_cost_usd": None if uncounted else counted,
        "counted_cost_usd": counted,
        "uncounted_calls": uncounted,
        "stopped": next((report["stopped"] for report in reports if report["stopped"]), None),
    }


def evaluate(plan: EvalPlan, *, fresh: bool) -> Grades:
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

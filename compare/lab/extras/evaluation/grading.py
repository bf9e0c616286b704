"""Whether a trial passed, and an impl's pass^k and other figures: pure functions of evidence."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from math import comb, sqrt
from statistics import NormalDist, fmean, median

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Replied, ToolRun
from compare.lab.extras.evaluation.journal import Trial
from compare.lab.extras.evaluation.pricing import Tariff
from compare.lab.extras.evaluation.rows import Chance, EvalRow, FailedTrial
from compare.lab.extras.evaluation.tasks import Task, Value
from compare.lab.impls.variant import Variant
from compare.shared.airline.ledger import Charge

_Z = NormalDist().inv_cdf(0.975)


def fault(task: Task, charges: Sequence[Charge], events: Sequence[Event]) -> str | None:
    """Why the trial failed, or None if it passed."""
    replies = tally.only(Replied, events)
    if error := next((reply.error for reply in replies if reply.error), None):
        return f"a turn failed: {error}"
    made = sorted((c.pnr, c.flight_id, c.amount_usd) for c in charges)
    due = sorted((c.pnr, c.flight, c.usd) for c in task.charges)
    if made != due:
        return f"expected {_changes(due)}, and the database has {_changes(made)}"
    runs = tally.only(ToolRun, events)
    if task.work and not any(_shows(run, facts) for run in runs for facts in task.work):
        wanted = ", ".join(f"{key}={_spelled(value)}" for key, value in task.work[0].items())
        return f"the agent did not do the work: no tool call shows {wanted}"
    if not any(reply.text.strip() for reply in replies):
        return "the agent never said anything"
    return None


def _changes(charges: Sequence[tuple[str, str, Decimal]]) -> str:
    listed = (f"{pnr} on {flight} for USD {usd:.2f}" for pnr, flight, usd in charges)
    return " and ".join(listed) or "no change"


def _spelled(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:.2f}"
    return "[]" if value == () else str(value).strip()


def _shows(run: ToolRun, facts: Mapping[str, Value]) -> bool:
    seen = run.arguments | json.loads(run.result or "{}")
    return all(
        key in seen and _spelled(seen[key]).lower() == _spelled(value).lower()
        for key, value in facts.items()
    )


def wilson(share: float, n: int) -> tuple[float, float]:
    centre, scale = share + _Z**2 / (2 * n), 1 + _Z**2 / n
    spread = _Z * sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def pass_k(judged: Sequence[Trial]) -> list[Chance]:
    """For each k, the chance that k trials of a task all pass, averaged over tasks.

    Trials of one task are not independent, so the interval counts tasks.
    """
    runs = Counter(trial.task for trial in judged)
    passes = Counter(trial.task for trial in judged if trial.verdict == "pass")
    rows = []
    for k in range(1, max(runs.values(), default=0) + 1):
        chances = [comb(passes[task], k) / comb(n, k) for task, n in runs.items() if n >= k]
        value = fmean(chances)
        interval = [round(end, 4) for end in wilson(value, len(chances))]
        rows.append(Chance(k=k, value=round(value, 4), ci95=interval, tasks=len(chances)))
    return rows


def score(impl: str, variant: Variant, trials: Sequence[Trial], tariff: Tariff | None) -> EvalRow:
    """Calls, tokens and cost are means over judged trials. Latency is their median.

    Tokens and cost are unknown if any call's are.
    """
    judged = [trial for trial in trials if trial.verdict != "error"]
    verdicts = Counter(trial.verdict for trial in trials)
    calls = [call for trial in judged for call in trial.calls]
    uncounted = sum(trial.uncounted for trial in judged)

    def mean(total: float, digits: int) -> float | None:
        return round(total / len(judged), digits) if judged else None

    def counted(total: float, digits: int) -> float | None:
        return None if uncounted else mean(total, digits)

    return {
        "impl": impl,
        "profile": variant.profile,
        "model": variant.model,
        "passed": verdicts["pass"],
        "failed": verdicts["fail"],
        "planted": sum(trial.verdict == "fail" and bool(trial.mistake) for trial in trials),
        "errors": verdicts["error"],
        "pass_k": pass_k(judged),
        "llm_calls": mean(len(calls), 2),
        "uncounted_calls": uncounted,
        "input_tokens": counted(sum(call.input_tokens for call in calls), 1),
        "output_tokens": counted(sum(call.output_tokens for call in calls), 1),
        "cost_usd": counted(tariff.cost(calls), 6) if tariff else None,
        "latency_ms": round(median(trial.latency_ms for trial in judged), 1) if judged else None,
        "failures": [
            FailedTrial(
                task=t.task,
                number=t.number,
                verdict=t.verdict,
                reason=t.reason,
                mistake=t.mistake,
                turns=t.turns,
            )
            for t in trials
            if t.verdict != "pass"
        ],
    }

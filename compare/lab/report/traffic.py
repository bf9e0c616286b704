"""Tables of the impls on recorded conversations, and on the eval's tasks."""

from compare.core.evidence.phrases import figure
from compare.core.table import MISSING, Table
from compare.lab.extras.replay.differences import summarise
from compare.lab.report import circumstances
from compare.lab.report.sources import Sources


def replays(sources: Sources) -> Table:
    rows = [
        (
            *(f"{s.impl}, {s.profile}", str(s.faithful), str(s.altered), str(s.broken)),
            ", ".join(f"{kind} ({count})" for kind, count in s.kinds.items()) or MISSING,
            str(s.extra_llm_calls),
            f"{s.input_tokens_over_native:.3f}" if s.input_tokens_over_native else MISSING,
        )
        for s in summarise(sources.rows("replay"))
    ]
    headers = ("Impl", "Faithful", "Altered", "Broken", "Differences (conversations)")
    saved = sources.documents.get("replay")
    note = saved and (
        f"{saved['conversations']} conversations from {', '.join(saved['files'])} "
        f"({saved['origin']}). Each is faithful if the model saw what was recorded, altered if it "
        "saw something else, and broken if it did not finish. "
        f"{circumstances.of_rows(sources, sources.rows('replay'))}"
    )
    more = ("Extra LLM calls in all", "Input tokens, times native's")
    return Table("Recorded conversations", (*headers, *more), rows, note or "")


def evals(sources: Sources) -> Table:
    rows = []
    for row in (row for row in sources.rows("eval") if row["pass_k"]):
        chances = [
            f"{k['value']:.2f} [{k['ci95'][0]:.2f}, {k['ci95'][1]:.2f}]"
            for k in (row["pass_k"][0], row["pass_k"][-1])
        ]
        cost = MISSING if row["cost_usd"] is None else f"{row['cost_usd']:.4f}"
        counts = (figure(row[key]) for key in ("llm_calls", "input_tokens"))
        failed = f"{row['failed']} ({row['planted']})"
        rows.append((row["impl"], *chances, failed, *counts, cost, figure(row["latency_ms"])))
    saved = sources.documents.get("eval")
    if not saved:
        return Table("Eval", (), [])
    planted = saved["standin"] and (
        f"The stand-in was set to err in {saved['standin']['error_rate']:.0%} of trials, "
        "so this tests the grading and the frameworks, not a model."
    )
    wires = saved.get("wires", {})
    ran = [
        row | {"wire": wires.get(row["impl"], saved.get("wire"))} for row in sources.rows("eval")
    ]
    note = (
        f"{saved['tasks']} tasks, {saved['trials']} trials each, model {saved['model']} "
        f"({saved['origin']}). pass^k is the chance that k trials of a task all pass, with its "
        "95% interval. Calls, tokens and cost are per trial. The time has no interval, so take the "
        f"impls as tied on it. {circumstances.of_rows(sources, ran)} {planted or ''}"
    )
    headers = ("Impl", "pass^1", f"pass^{saved['trials']}", "Failed trials (planted)")
    costs = ("LLM calls", "Input tokens", "USD per trial", "Median trial, ms")
    return Table("Eval", (*headers, *costs), rows, note)

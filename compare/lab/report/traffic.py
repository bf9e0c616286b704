"""Tables of the impls on recorded conversations, and on the eval's tasks."""

from dataclasses import replace

from compare.core.table import Table
from compare.lab.extras.evaluation.rows import EVAL, OUTPUT_TOKENS, PASSED, eval_table
from compare.lab.extras.replay.rows import REPLAY, TOOL_CALLS, replay_table, summarise
from compare.lab.report import circumstances
from compare.lab.report.sources import Sources


def replays(sources: Sources) -> Table:
    table = replay_table(summarise(sources.replays)).without(TOOL_CALLS)
    if not (saved := sources.document(REPLAY)):
        return table
    note = (
        f"{saved['conversations']} conversations from {', '.join(saved['files'])} "
        f"({sources.origin(REPLAY)}). Each is faithful if the model saw what was recorded, altered "
        "if it saw something else, and broken if it did not finish. "
        f"{circumstances.of_rows(sources, sources.replays)}"
    )
    return replace(table, note=note)


def evals(sources: Sources) -> Table:
    if not (saved := sources.document(EVAL)):
        return Table("Eval", (), [])
    planted = saved["standin"] and (
        f"The stand-in was set to err in {saved['standin']['error_rate']:.0%} of trials, "
        "so this tests the grading and the frameworks, not a model."
    )
    wires = saved.get("wires", {})
    ran = [{**row, "wire": wires.get(row["impl"], saved["wire"])} for row in sources.evals]
    note = (
        f"{saved['tasks']} tasks, {saved['trials']} trials each, model {saved['model']} "
        f"({sources.origin(EVAL)}). pass^k is the chance that k trials of a task all pass, with "
        "its 95% interval. Calls, tokens and cost are per trial. The time has no interval, so take "
        f"the impls as tied on it. {circumstances.of_rows(sources, ran)} {planted or ''}"
    )
    table = eval_table((row for row in sources.evals if row["pass_k"]), saved["trials"])
    return replace(table.without(PASSED, OUTPUT_TOKENS), note=note)

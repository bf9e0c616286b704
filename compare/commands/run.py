from typing import Annotated

import typer

from compare import options
from compare.variant import Variant
from shared.spec import REFERENCE_CASE

_REFERENCE_CHARGE = {"pnr": "SCL-BOG-001", "flight_id": "FL305", "amount_usd": 130}


def command(
    impl: options.Impls = None,
    releases: options.With = None,
    say: Annotated[
        list[str] | None,
        typer.Option(help="A passenger's message. Repeats.", show_default="the reference case"),
    ] = None,
    profile: options.OneProfile = "hardened",
    model: options.ModelFlag = "standin",
    base_url: options.BaseUrl = None,
    wire: options.WireFlag = None,
    stream: options.Stream = False,
    datos: options.Datos = None,
    state: options.State = None,
    thread: options.Thread = "main",
    as_json: options.Json = False,
    save: options.Save = None,
    pattern: options.Pattern = "react",
    rag: options.Rag = False,
    embeddings: options.Embeddings = None,
    summarize: options.Summarize = False,
    summary_tokens: options.SummaryTokens = options.DEFAULT_SUMMARY_TOKENS,
    user: options.User = "",
    tools: options.Tools = "functions",
    trace: options.Trace = None,
    trace_text: options.TraceText = False,
    checkpoints: options.Checkpoints = "",
) -> int:
    """Play a conversation through one impl, or through several side by side."""
    import asyncio

    from compare import conversation, results, tally
    from compare.stage import check_message, set_stage
    from compare.state import thread_name
    from compare.terminal import print_json
    from compare.views import runs as view

    variant = Variant(
        profile,
        stream=stream,
        pattern=pattern.lower(),
        rag=rag or bool(embeddings),
        summary_tokens=summary_tokens if summarize else 0,
        user=user,
        mcp=tools == "mcp",
        trace=trace,
        trace_text=trace_text,
        checkpoints_url=checkpoints,
    )
    impls = options.choose(impl, releases)
    variant = options.with_model(variant, model, wire or options.only_wire(impls, model), base_url)
    impls = options.able(impls, variant)
    messages = [check_message(text) for text in say or REFERENCE_CASE]
    results.check_destination(save)
    stage = set_stage(variant, datos, base_url, state, embeddings)

    runs = asyncio.run(conversation.play(impls, stage, thread_name(thread), messages))

    if save:
        rows = [
            run.describe()
            | {"system_prompt": run.system_prompt, "evidence": results.dump_events(run.events)}
            for run in runs
        ]
        results.save(save, results.document("run", impls, runs=rows))
    if as_json:
        print_json({"runs": [run.describe() for run in runs]})
    else:
        if len(runs) == 1:
            view.print_conversation(runs[0])
        view.print_table(runs)
    is_reference = not (say or datos or state)
    wrong = is_reference and any(
        tally.totals(run.events)["charges"] != [_REFERENCE_CHARGE] for run in runs
    )
    return int(wrong or any(run.error for run in runs))

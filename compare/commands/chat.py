from compare import options
from compare.variant import Variant
from shared.errors import InputError


def command(
    impl: options.OneImpl = "native",
    releases: options.With = None,
    profile: options.OneProfile = "hardened",
    model: options.ModelFlag = "standin",
    base_url: options.BaseUrl = None,
    wire: options.WireFlag = None,
    stream: options.ChatStream = True,
    datos: options.Datos = None,
    state: options.State = None,
    thread: options.Thread = "main",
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
    """Talk to one impl in the terminal. Ctrl-D ends it."""
    import asyncio

    from compare.chat import converse
    from compare.stage import set_stage
    from compare.state import thread_name

    impls = options.choose([impl], releases)
    if len(impls) != 1:
        raise InputError("chat talks to one impl; name it with --impl")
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
    variant = options.with_model(variant, model, wire or options.only_wire(impls, model), base_url)
    (chosen,) = options.able(impls, variant)
    stage = set_stage(variant, datos, base_url, state, embeddings)
    return int(not asyncio.run(converse(chosen, stage, thread_name(thread))))

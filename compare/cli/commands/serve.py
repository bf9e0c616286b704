import sys
from pathlib import Path
from typing import Annotated

import typer

from compare.cli.program_flags import Conversation
from compare.shared.errors import InputError


def command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The loopback port; 0 takes any free one.")
    ] = 0,
    script: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Play this recording, in place of the airline's model. "
            "`flight` is that of the standalone scripts.",
        ),
    ] = None,
    fault: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME@TOOL", help="Lay this fault on the script, once. Repeats."),
    ] = None,
    conversation: Conversation = 1,
) -> None:
    """Serve the stand-in model on every wire, until Ctrl-C."""
    import asyncio

    from compare.core.evidence.messages import Responder
    from compare.core.system.terminal import progress
    from compare.core.wire.server import serve

    respond: Responder
    if script:
        from compare.core.system import paths
        from compare.testing.by_hand import scripted

        if script == Path("flight") and not script.is_file():
            script = paths.FLIGHT_RECORDING
        respond = scripted(script, conversation, fault or [], progress)
    elif fault:
        raise InputError("--fault is laid on a recording; add --script FILE")
    else:
        from compare.lab.airline.standin import policy

        respond = policy.respond

    def announce(origin: str) -> None:
        print(origin, flush=True)
        print(
            f"Stand-in base URLs: {origin} for Anthropic, Gemini, Bedrock and Azure, "
            f"{origin}/v1 for OpenAI.\n"
            f"Totals so far: {origin}/counts. Ctrl-C stops it.",
            file=sys.stderr,
        )

    counts = asyncio.run(serve(respond, port, announce))
    print(
        f"Served {counts.llm_calls} LLM calls ({counts.refused} refused) and "
        f"{counts.side_requests} side requests: {counts.input_tokens} tokens in, "
        f"{counts.output_tokens} out, by the stand-in's estimate.",
        file=sys.stderr,
    )

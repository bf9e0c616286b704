import sys
from typing import Annotated

import typer


def command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The loopback port; 0 takes any free one.")
    ] = 0,
) -> None:
    """Serve the stand-in model on both wires, until Ctrl-C."""
    import asyncio

    from compare.airline.standin.policy import respond
    from compare.wire.server import serve

    def announce(origin: str) -> None:
        print(origin, flush=True)
        print(
            f"Stand-in base URLs: {origin} for Anthropic, {origin}/v1 for OpenAI.\n"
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

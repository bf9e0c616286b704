import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.shared.errors import InputError
from compare.shared.spec import MAX_MESSAGE_CHARS


def command(
    state: Annotated[Path, typer.Option(help="The folder given to `compare mcp`.")],
    datos: options.Datos = None,
    thread: options.Thread = "main",
) -> int:
    """Show the offer made through `compare mcp`, and read the passenger's answer."""
    from compare.cli.views.runs import print_labelled
    from compare.core.evidence.phrases import offer_text, receipt_text
    from compare.lab.extras.over_mcp import FOLDER, asking, open_airline
    from compare.lab.hosting.state import AIRLINE, thread_name

    if not (state / FOLDER / AIRLINE).is_file():
        raise InputError(f"{state} holds no MCP airline; give --state the folder of `compare mcp`")
    name = thread_name(thread)
    with asking(state, name), closing(open_airline(datos, state)) as airline:
        offer, receipt = airline.end_turn(name)
        if receipt:
            print_labelled("receipt", receipt_text(receipt), "green")
        if not offer:
            print("There is no offer on this thread: the agent must price a change first.")
            return 1
        print_labelled("offer", offer_text(offer), "yellow")
        print("Do you accept (yes, I confirm / no)? ", end="", flush=True)
        answer = sys.stdin.buffer.readline(MAX_MESSAGE_CHARS).decode("utf-8-sig", errors="replace")
        accepted = airline.hear(name, answer.strip())
    refused = "No consent was given. To accept an offer, answer 'yes, I confirm' or 'sí, confirmo'."
    print("The agent may now pay this offer." if accepted else refused)
    return int(not accepted)

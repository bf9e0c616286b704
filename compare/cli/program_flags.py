"""The flags of the commands that run a user's own program."""

from typing import Annotated

import typer

RUN = typer.Option(
    metavar="COMMAND",
    help="Run for each message; its output is the reply. "
    "Takes {message}, {thread}, {state} and {port}.",
)
Start = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="A server that lives through the conversation."),
]
Patience = Annotated[
    float,
    typer.Option(
        min=0.1,
        max=86_400,
        metavar="SECONDS",
        help="End a program that goes this long with no model request.",
    ),
]
Conversation = Annotated[int, typer.Option(min=1, help="Which one, if FILE has several.")]


def spelt(**values: list[str] | str | float | None) -> list[str]:
    """Flags as they are typed, without those that were not given."""
    words = []
    for name, given in values.items():
        for value in filter(None, given if isinstance(given, list) else [given]):
            text = f"{value:g}" if isinstance(value, float) else str(value)
            words += [f"--{name}"] if value is True else [f"--{name}", text]
    return words

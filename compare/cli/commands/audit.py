import json
from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from shared.errors import InputError


def command(
    state: Annotated[Path, typer.Option(help="The folder given to run, chat or mcp.")],
    impl: options.Impls = None,
    thread: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    as_json: options.Json = False,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print one JSON object a line.")] = False,
) -> None:
    """Print the airline's audit trail: quotes, offers, consent, attempts and charges."""
    from compare.airline.audit import print_events, read_events
    from compare.system.terminal import print_json

    if as_json and jsonl:
        raise InputError("--json and --jsonl exclude each other; choose one")
    events = read_events(state, impl or [], thread)
    if as_json:
        print_json({"events": events})
    elif jsonl:
        for event in events:
            print(json.dumps({"schema": 1, **event}))
    else:
        print_events(events)

import json
from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.shared.errors import InputError


def command(
    state: Annotated[Path, typer.Option(help="The folder given to run, chat or mcp.")],
    impl: options.Impls = None,
    thread: Annotated[str | None, typer.Option(help="Only this conversation.")] = None,
    as_json: options.Json = False,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print one JSON object a line.")] = False,
    kafka: Annotated[
        str | None, typer.Option(metavar="BROKERS", help="Send new events to Kafka instead.")
    ] = None,
    topic: Annotated[str | None, typer.Option(help="For --kafka.")] = None,
    follow: Annotated[
        bool, typer.Option("--follow", help="For --kafka: go on sending until Ctrl-C.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(min=1, max=3600, help="For --kafka: seconds to wait for the broker.")
    ] = 15,
) -> int:
    """Print the airline's audit trail: quotes, offers, consent, attempts and charges."""
    from compare.cli.views.audit import print_events
    from compare.core.system.terminal import print_json
    from compare.lab.extras.audit import read_events

    if as_json and jsonl:
        raise InputError("--json and --jsonl exclude each other; choose one")
    if (kafka or topic or follow) and not (kafka and topic):
        raise InputError("sending to Kafka needs both --kafka BROKERS and --topic NAME; add them")
    if kafka and topic:
        if thread or jsonl:
            raise InputError("--kafka sends every thread; drop --thread and --jsonl")
        return _send(state, impl or [], (kafka, topic, timeout), follow=follow, as_json=as_json)
    events = read_events(state, impl or [], thread)
    if as_json:
        print_json({"events": events})
    elif jsonl:
        for event in events:
            print(json.dumps({"schema": 1, **event}))
    else:
        print_events(events)
    return 0


def _send(
    state: Path, impls: list[str], to: tuple[str, str, float], *, follow: bool, as_json: bool
) -> int:
    from compare.core.system.terminal import err, plain, print_json, progress
    from compare.lab.extras.kafka import Topic, Unacknowledged, forward

    try:
        sent = forward(state, impls, topic := Topic(*to), progress, follow=follow)
    except Unacknowledged as error:
        err.print(plain(f"compare: {error}; nothing is lost, so run this again when it is up"))
        return 1
    if as_json:
        print_json({"sent": sent, "topic": topic.name})
    else:
        print(f"Sent {sent} events to {topic.name}.")
    return 0

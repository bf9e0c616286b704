from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.lab.impls.variant import Variant


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Messages of a provider or framework, a trace, benchmark results or a saved "
            "run: see docs/recordings.md. Up to 1 GiB each.",
        ),
    ],
    impl: options.Impls = None,
    releases: options.With = None,
    profile: options.Profiles = "both",
    limit: Annotated[
        int | None, typer.Option(min=1, help="Only the first N conversations of each file.")
    ] = None,
    wire: options.WireFlag = None,
    stream: options.Stream = False,
    as_json: options.Json = False,
    save: Annotated[
        Path | None, typer.Option(help="Write the results to a .json, .json.gz or .json.xz.")
    ] = None,
) -> int:
    """Replay recorded conversations, and name what each framework changed."""
    import asyncio
    from dataclasses import asdict, replace

    from compare.cli.views import replay as view
    from compare.core import results
    from compare.core.system.terminal import print_json
    from compare.lab.extras.replay.rows import REPLAY, Replayed, Replays, no_call_note, summarise
    from compare.lab.extras.replay.runner import replay
    from compare.shared.errors import InputError
    from compare.testing.recordings.spool import spooled

    impls = options.choose(impl, releases)
    variants = [Variant(name, stream=stream) for name in options.profiles(profile)]
    able = options.able_columns(options.on_their_wires(impls, variants[0], wire))
    impls = [one for one, _ in able]
    if save and any(save.resolve() == file.resolve() for file in files):
        raise InputError(f"--save would overwrite the recording {save}; choose another name")
    results.check_destination(save)
    jobs = [(one, replace(variant, wire=own.wire)) for one, own in able for variant in variants]

    with spooled(files, limit) as spool:
        view.print_spool(spool)
        with view.counting(len(jobs), len(spool)) as done:
            rows = asyncio.run(replay(jobs, spool, done))

    fields: Replayed = {
        "files": [file.name for file in files],
        "stream": stream,
        "conversations": len(spool),
        "quirks": dict(spool.quirks),
        "skipped": [{"conversation": s.conversation, "reason": s.reason} for s in spool.skipped],
        "note": no_call_note(rows),
        "results": rows,
    }
    summaries = summarise(rows)
    if as_json:
        print_json({**fields, "summary": [asdict(summary) for summary in summaries]})
    else:
        view.print_summary(summaries, rows)
    document: Replays = {**results.header(REPLAY, impls), **fields}
    if save:
        results.save(save, document)
    results.remember(REPLAY, document)
    return int(any(summary.broken for summary in summaries))

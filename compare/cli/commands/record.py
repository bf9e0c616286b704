from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.cli.program_flags import ProgramFlags, with_program_flags
from compare.lab.impls.variant import STANDIN, Variant
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS

_MODELS = "anthropic:ID, openai:ID, gemini:ID or bedrock:ID. standin plays only the flight agent."
_FAILED = "A turn failed, so nothing was written. Mend it, and record again."


@with_program_flags
def command(
    flags: ProgramFlags,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The recording to write.")],
    say: Annotated[list[str], typer.Option(help="A message of the user's. Repeats.")],
    model: Annotated[str, typer.Option(help=_MODELS)],
    service: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=URL", help="Record this service's answers too. Repeats."),
    ] = None,
    idempotency_key: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An unusual header or field that holds a key. Repeats."),
    ] = None,
    base_url: options.BaseUrl = None,
    timeout: options.Timeout = None,
    as_json: options.Json = False,
) -> int:
    """Record one conversation of your own program with a real model, for `compare test`."""
    import asyncio
    import json

    from compare.cli.views.evidence import print_lines
    from compare.core import results
    from compare.core.system.files import write_whole
    from compare.core.system.terminal import out, plain, print_json, progress
    from compare.core.wire.hiding import hidden
    from compare.core.wire.provider import Provider
    from compare.core.wire.standin import StandIn
    from compare.lab.airline.standin.for_recording import MISFIT, AirlineModel
    from compare.testing.capture.conversation import record_conversation
    from compare.testing.services.upstreams import read_services
    from compare.testing.telling import timeline_of

    airline = AirlineModel() if model.lower() == STANDIN else None
    variant = Variant()
    if base_url or not airline:
        variant = options.with_model(variant, [], model, None, base_url)
    timeout_s = options.with_timeout(variant, timeout).limits.timeout_s
    program, services = flags.read(timeout_s=timeout_s), read_services(service or [])
    if not all(message.strip() for message in say):
        raise InputError("a --say is empty; give each one a message")
    results.check_destination(file)
    if file.exists():
        raise InputError(f"{file} exists already; choose another name, or remove it first")
    upstreams = {
        wire: StandIn(airline.respond) if airline else Provider.from_env(wire, base_url, timeout_s)
        for wire, provider in PROVIDERS.items()
        if airline or provider == PROVIDERS[variant.wire]
    }
    progress(f"Your program's tools really run, with {variant.model} as its model.")
    events, recording = asyncio.run(
        record_conversation(
            program, say, upstreams, variant.model_id, services, idempotency_key or ()
        )
    )
    if airline and not airline.fits:
        raise InputError(MISFIT)

    if recording:
        text = json.dumps(recording, indent=2, ensure_ascii=False) + "\n"
        write_whole(file, text.encode(errors="replace"))
    evidence = hidden(results.dump_events(events), program.hide)
    if as_json:
        print_json({"model": variant.model, "file": recording and str(file), "evidence": evidence})
    else:
        print_lines(timeline_of(evidence))
        wrote = f"Wrote {file}. Test your program on it with `compare test`."
        out.print(plain(wrote, "bold") if recording else plain(_FAILED, "red"), soft_wrap=True)
    return int(recording is None)

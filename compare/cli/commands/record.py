import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.cli.program_flags import ProgramFlags, spelt, with_program_flags
from compare.lab.impls.variant import STANDIN, Variant
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS

_MODELS = "standin, which needs no key, or anthropic:ID, openai:ID, gemini:ID or bedrock:ID."


@with_program_flags
def command(
    flags: ProgramFlags,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The recording to write.")],
    say: Annotated[list[str], typer.Option(help="A message of the user's. Repeats.")],
    model: Annotated[str, typer.Option(help=_MODELS)],
    call: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'TOOL=JSON'",
            help="A call for standin to make, after the --say before it. Repeats.",
            show_default="list the tools",
        ),
    ] = None,
    answer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'WORDS=TEXT'",
            help="What standin answers to a prompt with these words, as a guardrail's. Repeats.",
        ),
    ] = None,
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
    """Record one conversation of your own program, for `compare test`."""
    import asyncio
    import json

    from compare.cli.views import record as view
    from compare.cli.views.evidence import print_lines
    from compare.core import results
    from compare.core.system.files import write_whole
    from compare.core.system.terminal import print_json, progress
    from compare.core.wire.hiding import hidden
    from compare.core.wire.provider import Provider
    from compare.core.wire.standin import StandIn
    from compare.lab.airline.standin.for_recording import AirlineModel
    from compare.testing.capture.conversation import record_conversation
    from compare.testing.capture.dictation import Dictation, read_answer, read_call
    from compare.testing.hints import error_in
    from compare.testing.services.upstreams import read_services
    from compare.testing.telling import timeline_of

    is_standin = model.lower() == STANDIN
    if (call or answer) and not is_standin:
        raise InputError(
            "a real model decides for itself; drop --call and --answer, or use standin"
        )
    calls = list(zip(_turns_of_calls(sys.argv), map(read_call, call or ()), strict=True))
    dictation = Dictation(calls, [read_answer(one) for one in answer or ()])
    airline = AirlineModel(dictation.respond)
    respond = dictation.respond if calls else airline.respond
    variant = Variant()
    if base_url or not is_standin:
        variant = options.with_model(variant, [], model, None, base_url)
    timeout_s = options.with_timeout(variant, timeout).limits.timeout_s
    program, services = flags.read(timeout_s=timeout_s), read_services(service or [])
    if not all(message.strip() for message in say):
        raise InputError("a --say is empty; give each one a message")
    results.check_destination(file)
    if file.exists():
        raise InputError(f"{file} exists already; choose another name, or remove it first")
    upstreams = {
        wire: StandIn(respond) if is_standin else Provider.from_env(wire, base_url, timeout_s)
        for wire, provider in PROVIDERS.items()
        if is_standin or provider == PROVIDERS[variant.wire]
    }
    progress(f"Your program's tools really run, with {variant.model} as its model.")
    captured = asyncio.run(
        record_conversation(
            program,
            say,
            upstreams,
            variant.model_id,
            services,
            idempotency_key or (),
            dictation.begin_turn,
        )
    )
    events, recording = captured.events, captured.recording
    try:
        dictation.refuse_unfinished(captured)
    except InputError as error:
        raise InputError(program.hide(str(error))) from None
    shared = spelt(service=[one.spelling for one in services], idempotency_key=idempotency_key)
    shared = [str(file), *flags.words(), *map(program.hide, shared)]
    evidence = hidden(results.dump_events(events), program.hide)
    is_listing = is_standin and not (calls or airline.fits)
    if is_listing:
        again = map(program.hide, spelt(say=say, model=model, answer=answer))
        words = ["compare", "record", *shared, *again, "--call", "TOOL=JSON"]
        trouble = error_in(events, captured.logged)
        lines = [f"The program failed: {trouble}"] * bool(trouble) + view.what_to_call(dictation)
    elif recording:
        text = json.dumps(recording, indent=2, ensure_ascii=False) + "\n"
        write_whole(file, text.encode(errors="replace"))
        words = ["compare", "test", *shared]
        lines = view.what_to_test(file, recording, has_services=bool(services))
    else:
        words, lines = [], ["A turn failed, so nothing was written. Mend it, and record again."]
    if as_json:
        written = str(file) if recording and not is_listing else None
        tools = hidden([asdict(tool) for tool in dictation.offered.values()], program.hide)
        told = {"file": written, "tools": tools, "next": shlex.join(words) or None}
        print_json({"model": variant.model, **told, "evidence": evidence})
    else:
        print_lines(timeline_of(evidence))
        view.print_next(map(program.hide, lines), words)
    return int(recording is None)


def _turns_of_calls(arguments: Sequence[str]) -> Iterator[int]:
    """Each `--call` belongs to the `--say` before it. The parser keeps no order between flags."""
    said, words = 0, iter(arguments)
    for word in words:
        flag, joined, _ = word.partition("=")
        if flag in ("--say", "--call") and not joined:
            next(words, None)
        said += flag == "--say"
        if flag == "--call":
            yield max(said - 1, 0)

from typing import Annotated

import typer

from compare.cli import options
from compare.cli.conversation_flags import ConversationFlags, with_conversation_flags
from compare.shared.spec import REFERENCE_CASE

_REFERENCE_CHARGE = {"pnr": "SCL-BOG-001", "flight_id": "FL305", "amount_usd": 130}


@with_conversation_flags
def command(
    flags: ConversationFlags,
    impl: options.Impls = None,
    say: Annotated[
        list[str] | None,
        typer.Option(help="A passenger's message. Repeats.", show_default="the reference case"),
    ] = None,
    payments: options.PaymentsFlag = "idempotent",
    stream: options.Stream = False,
    as_json: options.Json = False,
    save: options.Save = None,
) -> int:
    """Play a conversation through one impl, or through several side by side."""
    import asyncio

    from compare.cli.views import runs as view
    from compare.cli.views.first_table import print_table
    from compare.core import results
    from compare.core.evidence import tally
    from compare.core.system.terminal import print_json
    from compare.lab.airline.setup import check_message
    from compare.lab.hosting.state import thread_name
    from compare.lab.run import conversation
    from compare.lab.run.rows import RUN, SavedRuns

    messages = [check_message(text) for text in say or REFERENCE_CASE]
    results.check_destination(save)
    impls, setup, lacking = flags.prepare(impl, stream=stream, payments=payments)

    runs = asyncio.run(conversation.play(impls, setup, thread_name(flags.thread), messages))

    skipped = options.skipped_rows(lacking, setup.variant)
    if save:
        rows = [run.record() for run in runs]
        saved: SavedRuns = {**results.header(RUN, impls), "runs": rows, "skipped": skipped}
        results.save(save, saved)
    if as_json:
        print_json({"runs": [run.describe() for run in runs], "skipped": skipped})
    else:
        if len(runs) == 1:
            view.print_conversation(runs[0])
        print_table(runs, lacking)
    is_reference = not (say or flags.datos or flags.state)
    wrong = is_reference and any(
        tally.totals(run.events)["charges"] != [_REFERENCE_CHARGE] for run in runs
    )
    return int(wrong or any(run.error for run in runs))

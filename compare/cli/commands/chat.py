from typing import Annotated

import typer

from compare.cli import options
from compare.cli.conversation_flags import ConversationFlags, with_conversation_flags
from compare.shared.errors import InputError


@with_conversation_flags
def command(
    flags: ConversationFlags,
    impl: options.OneImpl = "native",
    stream: Annotated[bool, typer.Option(help="Show text as it comes.")] = True,
    payments: options.PaymentsFlag = "idempotent",
) -> int:
    """Talk to one impl in the terminal. /exit or Ctrl-D ends it."""
    import asyncio

    from compare.cli.chat import converse
    from compare.lab.hosting.state import thread_name

    impls, setup, _ = flags.prepare([impl], stream=stream, payments=payments)
    if len(impls) != 1:
        raise InputError("chat talks to one impl; name it with --impl")
    return int(not asyncio.run(converse(impls[0], setup, thread_name(flags.thread))))

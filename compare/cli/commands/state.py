from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options


def command(
    state: Annotated[Path, typer.Option("--state", help="The folder given to run or chat.")],
    impl: options.Impls = None,
    thread: options.Thread = "main",
    profile: options.OneProfile = "hardened",
    checkpoints: options.Checkpoints = "",
    as_json: options.Json = False,
) -> int:
    """Print what a framework has saved for a thread, a paused call included."""
    import asyncio

    from compare.cli.views.evidence import print_saved
    from compare.core.system.terminal import print_json
    from compare.lab.hosting.state import thread_name
    from compare.lab.impls.folders import select_impls
    from compare.lab.impls.variant import Variant
    from compare.lab.run.saved_threads import read_threads

    variant = Variant(profile, checkpoints_url=checkpoints)
    threads = asyncio.run(read_threads(select_impls(impl), variant, state, thread_name(thread)))
    if as_json:
        print_json({"threads": threads})
    else:
        for saved in threads:
            print_saved(saved)
    return int(any(saved["error"] for saved in threads))

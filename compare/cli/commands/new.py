from pathlib import Path
from typing import Annotated

import typer

from shared.errors import InputError


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    source: Annotated[str, typer.Option("--from", help="The impl to start from.")] = "native",
) -> None:
    """Make a working impl of your own, to edit and pass as --impl DIR."""
    import shlex

    from compare.impls.folders import select_impls
    from compare.impls.scaffold import copy_impl
    from compare.system.terminal import out, plain

    chosen = select_impls([source])
    if len(chosen) != 1:
        raise InputError("--from takes one impl; name it")
    copy_impl(chosen[0], folder)
    where = shlex.quote(str(folder.resolve()))
    steps = f"Copied {chosen[0].name}. Edit agent.py, then: compare check --impl {where}"
    out.print(plain(steps), soft_wrap=True)

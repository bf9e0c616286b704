from typing import Annotated

import typer

from compare import options


def command(
    impl: options.Impls = None,
    upgrade: Annotated[bool, typer.Option(help="Move to the newest releases.")] = False,
) -> None:
    """Write an impl's lock files from its pyproject.toml."""
    from compare.environments import write_locks
    from compare.impls import select_impls
    from compare.terminal import out, plain

    for chosen in select_impls(impl):
        write_locks(chosen, upgrade=upgrade)
        out.print(plain(f"{chosen.name}: {chosen.framework} {chosen.version}"))

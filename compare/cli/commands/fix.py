from typing import Annotated

import typer

from compare.cli import options
from shared.errors import InputError


def command(
    impl: Annotated[str, typer.Option(help="A name or a folder.")],
    scenario: Annotated[
        str | None,
        typer.Option(help="A scenario or a metric.", show_default="list the impl's fixes"),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print a fix whole, to paste: its imports, its helpers and where to register it."""
    from dataclasses import asdict

    from compare.impls.folders import select_impls
    from compare.impls.pasting import whole_fixes
    from compare.system.terminal import out, plain, print_json

    chosen = select_impls([impl])
    if len(chosen) != 1:
        raise InputError("--impl takes one impl here; name it")
    try:
        every = whole_fixes(chosen[0])
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{impl}: hardening.py cannot be read ({error}); correct it") from None
    if not every:
        raise InputError(f"{chosen[0].name} marks no fix in a hardening.py; choose another impl")
    found = [fix for fix in every if scenario is None or scenario in fix.names]
    if not found:
        known = ", ".join(sorted({name for fix in every for name in fix.names}))
        raise InputError(f"{chosen[0].name} has no fix for {scenario}; choose one of {known}")
    if as_json:
        print_json({"fixes": [asdict(fix) for fix in found]})
    elif scenario:
        out.print(plain("\n\n\n".join(fix.text() for fix in found)), soft_wrap=True)
    else:
        for fix in found:
            out.print(plain(", ".join(fix.names), "bold"), plain(f"\n  {fix.why}"), sep="")
        out.print("\nAdd --scenario with one of these names to print its fix.")

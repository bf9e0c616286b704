from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.shared.errors import InputError


def command(
    before: Annotated[Path, typer.Argument(metavar="A", help="The earlier result, from --save.")],
    after: Annotated[Path | None, typer.Argument(metavar="B", help="The later one.")] = None,
    as_json: options.Json = False,
    across_profiles: Annotated[
        bool,
        typer.Option(
            "--across-profiles",
            help="Set stock in A beside hardened in B. Without B, both come from A.",
        ),
    ] = False,
) -> int:
    """Compare two saved results. Exits 1 if B is worse than A."""
    from dataclasses import asdict

    from compare.cli.views.diff import print_difference
    from compare.core import results
    from compare.core.system.terminal import print_json
    from compare.lab.extras.diff.changes import difference
    from compare.lab.kinds import KINDS

    if not (after or across_profiles):
        raise InputError("diff needs two results; name B too, or add --across-profiles")
    first = results.load(before, *KINDS.values())
    second = results.load(after, *KINDS.values()) if after else first
    found = difference(first, second, across_profiles=across_profiles)
    if as_json:
        print_json(asdict(found) | {"regressions": found.regressions})
    else:
        print_difference(found)
    return int(found.regressions > 0)

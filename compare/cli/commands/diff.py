from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options


def command(
    before: Annotated[Path, typer.Argument(metavar="A", help="The earlier result, from --save.")],
    after: Annotated[Path, typer.Argument(metavar="B", help="The later one.")],
    as_json: options.Json = False,
) -> int:
    """Compare two saved results. Exits 1 if B is worse than A."""
    from dataclasses import asdict

    from compare import results
    from compare.cli.views.diff import print_difference
    from compare.diff.documents import difference
    from compare.system.terminal import print_json

    found = difference(results.load(before), results.load(after))
    if as_json:
        print_json(asdict(found) | {"regressions": found.regressions})
    else:
        print_difference(found)
    return int(found.regressions > 0)

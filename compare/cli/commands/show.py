from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options


def command(
    impl: options.OneImpl,
    scenario: Annotated[str, typer.Option(help="A scenario's name or file.")],
    profile: options.OneProfile = "stock",
    wire: options.WireFlag = None,
    pattern: options.Pattern = "react",
    source: Annotated[
        Path | None,
        typer.Option("--from", help="A saved check.", show_default="your latest, else the shipped"),
    ] = None,
    requests: Annotated[bool, typer.Option("--requests", help="Print each request too.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print the evidence for one cell of the matrix, as a timeline."""
    from compare.check.lookup import find_cell
    from compare.cli.views.evidence import print_cell
    from compare.system.terminal import print_json

    name = scenario.removesuffix(".yaml").removesuffix(".yml")
    wanted = {"profile": profile, "wire": wire, "pattern": pattern, "scenario": Path(name).name}
    row = find_cell(Path(impl).resolve().name, wanted, source)
    if as_json:
        print_json({"results": [row]})
    else:
        print_cell(row, with_requests=requests)

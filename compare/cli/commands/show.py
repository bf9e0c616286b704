from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compare.cli import options
from compare.lab.impls.variant import Engine, Profile
from compare.shared.errors import InputError
from compare.shared.protocol import Wire

if TYPE_CHECKING:
    from compare.testing.rows import SavedTest


def command(
    impl: Annotated[str | None, typer.Option(help="A name or a folder.")] = None,
    scenario: Annotated[
        str | None, typer.Option(help="A scenario's name or file, or a fault's name.")
    ] = None,
    profile: Annotated[
        Profile | None, typer.Option(case_sensitive=False, show_default="stock")
    ] = None,
    wire: options.WireFlag = None,
    pattern: options.Pattern = "react",
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", help="A saved check or test.", show_default="your latest, else the shipped"
        ),
    ] = None,
    requests: Annotated[bool, typer.Option("--requests", help="Print each request too.")] = False,
    as_json: options.Json = False,
    fault: Annotated[
        str | None,
        typer.Option(
            metavar="NAME[@TOOL]",
            help="In place of --scenario: a run of `compare test`.",
            show_default="those that failed",
        ),
    ] = None,
    durable: Annotated[
        Engine | None, typer.Option(case_sensitive=False, help="Of a check on this engine.")
    ] = None,
) -> None:
    """Print the evidence for one cell of the matrix, or for a test's runs, as a timeline."""
    from compare.core.system.terminal import out, print_json
    from compare.testing.saved import PROGRAM, find_runs, saved_test

    name = impl and Path(impl).resolve().name
    if scenario and fault:
        raise InputError("--scenario is of a check and --fault of a test; give one of them")
    tested = saved_test(source) if source or not scenario or name == PROGRAM else None
    is_of_a_test = name == PROGRAM or (tested and (source or name in _impls_of(tested)))
    if not is_of_a_test and (cell := scenario or (name and fault)):
        profile = profile or "stock"
        _show_cell(name, cell, profile, wire, pattern, durable, source, requests, as_json)
        return
    if not (tested or fault or scenario):
        raise InputError("give --impl and --scenario, or run `compare test` first")
    from compare.cli.views.testing import print_run

    rows = find_runs(tested, fault or scenario, name, profile)
    if as_json:
        print_json({"results": rows})
    for row in () if as_json else rows:
        print_run(row, with_requests=requests)
        out.print()


def _impls_of(saved: "SavedTest") -> set[str]:
    return {run["impl"] for run in saved["results"]}


def _show_cell(
    impl: str | None,
    scenario: str,
    profile: Profile,
    wire: Wire | None,
    pattern: str,
    engine: Engine | None,
    source: Path | None,
    requests: bool,
    as_json: bool,
) -> None:
    from compare.cli.views.evidence import print_cell
    from compare.core.system.terminal import print_json
    from compare.lab.check.lookup import find_cell

    if not impl:
        raise InputError("--scenario needs an impl; add --impl NAME")
    name = scenario.removesuffix(".yaml").removesuffix(".yml")
    wanted = {"profile": profile, "wire": wire, "pattern": pattern, "scenario": Path(name).name}
    row = find_cell(impl, wanted, source, engine)
    if as_json:
        print_json({"results": [row]})
    else:
        print_cell(row, with_requests=requests)

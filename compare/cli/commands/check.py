from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.impls.variant import Variant
from shared.errors import InputError


def command(
    impl: options.Impls = None,
    releases: options.With = None,
    profile: options.Profiles = "both",
    scenario: options.Scenarios = None,
    wire: options.WireFlag = None,
    stream: options.Stream = False,
    datos: options.Datos = None,
    as_json: options.Json = False,
    save: options.Save = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML here.")] = None,
    update_expected: Annotated[
        bool, typer.Option("--update-expected", help="Write these verdicts to expected.json.")
    ] = False,
    fuzz: Annotated[
        int | None, typer.Option(min=1, max=1_000_000, help="Play this many random schedules.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For --fuzz.")] = 0,
    shrunk: Annotated[Path, typer.Option(help="Where --fuzz writes failures.")] = Path("fuzz"),
    pattern: options.Pattern = "react",
    tools: options.Tools = "functions",
    checkpoints: options.Checkpoints = "",
) -> int:
    """Run the scenarios, and show where each impl breaks."""
    from dataclasses import replace

    from compare import results
    from compare.check import reporting
    from compare.cli.views import matrix
    from compare.cli.views.junit import write_junit
    from compare.system.terminal import print_json

    impls = options.choose(impl, releases)
    variant = Variant(
        wire=options.standin_wire(impls, wire),
        stream=stream,
        pattern=pattern.lower(),
        mcp=tools == "mcp",
        checkpoints_url=checkpoints,
    )
    impls = options.able(impls, variant)
    columns = [(i, replace(variant, profile=p)) for i in impls for p in options.profiles(profile)]
    for destination in (save, junit):
        results.check_destination(destination)
    if fuzz and (scenario or datos or update_expected):
        raise InputError(
            "--fuzz draws its own scenarios; drop --scenario, --datos, --update-expected"
        )
    if update_expected and releases:
        raise InputError("expected verdicts belong to the locked release; drop --with")

    if fuzz:
        saved = reporting.search(columns, fuzz, seed, shrunk)
    else:
        saved = reporting.check(columns, scenario, datos, accept=update_expected)

    rows = [{k: v for k, v in row.items() if k != "evidence"} for row in saved["results"]]
    if save:
        results.save(save, saved)
    if junit:
        write_junit(junit, rows)
    if as_json:
        print_json({"model": "standin", "results": rows})
    else:
        (matrix.print_search if fuzz else matrix.print_matrix)(rows)
    return int(any(row["verdict"] != row["expected"] for row in rows))

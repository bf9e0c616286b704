from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.cli.options import PaymentsFlag
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError


def command(
    impl: options.Impls = None,
    releases: options.With = None,
    profile: options.Profiles = "both",
    scenario: options.Scenarios = None,
    wire: options.WireFlag = None,
    stream: options.Stream = False,
    datos: options.Datos = None,
    payments: PaymentsFlag = "idempotent",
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
    write_failures: Annotated[
        Path | None,
        typer.Option(
            help="The folder in which --fuzz and --sweep write failures as scenarios.",
            show_default="fuzz for --fuzz, none for --sweep",
        ),
    ] = None,
    pattern: options.Pattern = "react",
    tools: options.Tools = "functions",
    checkpoints: options.Checkpoints = "",
    sweep: Annotated[
        bool, typer.Option("--sweep", help="Lay a fault on every point of two conversations.")
    ] = False,
    fault: Annotated[
        list[str] | None,
        typer.Option(help="For --sweep: only this fault. Repeats."),
    ] = None,
    durable: options.Durable = None,
    temporal: options.Temporal = "",
    replicas: Annotated[
        bool, typer.Option("--replicas", help="Play on two workers that share one store.")
    ] = False,
) -> int:
    """Run the scenarios, and show where each impl breaks."""
    from dataclasses import replace

    from compare.cli.outputs import conclude
    from compare.cli.views import matrix
    from compare.cli.views.sweep import print_sweep
    from compare.core import results
    from compare.lab.check import running

    impls = options.choose(impl, releases)
    variant = Variant(
        stream=stream,
        pattern=pattern.lower(),
        mcp=tools == "mcp",
        checkpoints_url=checkpoints,
    )
    variant = options.with_engine(variant, durable, temporal)
    able = options.able_columns(wanted := options.on_their_wires(impls, variant, wire))
    lacking = {one: lack for one, own in wanted if (lack := own.lacks(one))}
    skipped = options.skipped_rows(lacking, variant)
    columns = [(i, replace(v, profile=p)) for i, v in able for p in options.profiles(profile)]
    for destination in (save, junit):
        results.check_destination(destination)
    if fuzz and (scenario or datos or update_expected):
        raise InputError(
            "--fuzz draws its own scenarios; drop --scenario, --datos, --update-expected"
        )
    if sweep and (fuzz or datos or update_expected):
        raise InputError("--sweep draws its own scenarios; drop --fuzz, --datos, --update-expected")
    if replicas and (sweep or fuzz or datos or update_expected):
        raise InputError(
            "--replicas has its own scenarios; drop --sweep, --fuzz, --datos, --update-expected"
        )
    if fault and not sweep:
        raise InputError("--fault chooses among the sweep's faults; add --sweep")
    if update_expected and payments != "idempotent":
        raise InputError(
            "expected verdicts belong to each scenario's own payments; drop --payments"
        )
    if update_expected and releases:
        raise InputError("expected verdicts belong to the locked release; drop --with")

    if fuzz:
        found = running.search(columns, fuzz, seed, write_failures or Path("fuzz"), payments)
        found["skipped"] = skipped
        return conclude(found, None if as_json else matrix.print_search, save, junit)
    if replicas:
        saved = running.check_replicas(columns, scenario, payments)
    elif sweep:
        saved = running.sweep_points(
            columns, scenario, fault, write_failures, all_evidence=bool(save), payments=payments
        )
    else:
        saved = running.check(
            columns, scenario, datos, accept=update_expected, any_wire=not wire, payments=payments
        )

    saved["skipped"] = skipped
    view = print_sweep if sweep else matrix.print_matrix
    return conclude(saved, None if as_json else view, save, junit)

from typing import Annotated

import typer

from compare.cli import options
from compare.shared.errors import InputError


def command(
    impl: options.Impls = None,
    releases: options.With = None,
    profile: options.Profiles = "both",
    quick: Annotated[
        bool, typer.Option("--quick", help="Latency and weight only, with fewer samples.")
    ] = False,
    part: Annotated[
        list[str] | None,
        typer.Option(
            help="Only latency, weight, tools, patterns, caching, history, throughput, memory, "
            "instrument or restart."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Sets the order of the rounds.")] = 0,
    as_json: options.Json = False,
    save: options.Save = None,
) -> int:
    """Measure latency, growth, throughput, memory and weight against a bare SDK loop."""
    import asyncio

    from compare.cli.views.bench import print_bench
    from compare.core import results
    from compare.core.system.terminal import print_json
    from compare.lab.bench.running import (
        FULL_PARTS,
        PARTS,
        QUICK_PARTS,
        bench_columns,
        keep_parts,
        run_bench,
    )

    usual = QUICK_PARTS if quick else FULL_PARTS
    parts = list(dict.fromkeys(name.lower() for name in part or usual))
    if unknown := [name for name in parts if name not in PARTS]:
        raise InputError(f"no part {unknown[0]!r}; use {', '.join(PARTS)}")
    columns = bench_columns(options.choose(impl, releases), options.profiles(profile))
    results.check_destination(save)

    saved = asyncio.run(run_bench(columns, parts, seed, quick=quick))

    keep_parts(saved)
    if save:
        results.save(save, saved)
    (print_json if as_json else print_bench)(saved)
    return int(bool(saved["errors"]))

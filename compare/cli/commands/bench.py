from typing import Annotated

import typer

from compare.cli import options
from compare.impls.variant import columns_of
from shared.errors import InputError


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
            help="Only latency, weight, tools, patterns, history, throughput, memory or instrument."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Sets the order of the rounds.")] = 0,
    as_json: options.Json = False,
    save: options.Save = None,
) -> int:
    """Measure latency, growth, throughput, memory and weight against a bare SDK loop."""
    import asyncio

    from compare import results
    from compare.bench.running import PARTS, QUICK_PARTS, keep_parts, run_bench
    from compare.cli.views.bench import print_bench
    from compare.system.terminal import print_json

    parts = list(dict.fromkeys(name.lower() for name in part or (QUICK_PARTS if quick else PARTS)))
    if unknown := [name for name in parts if name not in PARTS]:
        raise InputError(f"no part {unknown[0]!r}; use {', '.join(PARTS)}")
    columns = columns_of(options.choose(impl, releases), options.profiles(profile))
    results.check_destination(save)

    saved = asyncio.run(run_bench(columns, parts, seed, quick=quick))

    keep_parts(saved)
    if save:
        results.save(save, saved)
    (print_json if as_json else print_bench)(saved)
    return int(bool(saved["errors"]))

from typing import Annotated

import typer

from compare.cli import options
from compare.shared.errors import InputError

_AS_IT_IS = "none"


def command(
    impl: options.Impls = None,
    profile: options.OneProfile = "hardened",
    durable: Annotated[
        list[str] | None,
        typer.Option(help="Only this engine, or none for the impl as it is. Repeats."),
    ] = None,
    part: Annotated[
        list[str] | None, typer.Option(help="Only kills, size, long, replicas or time. Repeats.")
    ] = None,
    checkpoints: Annotated[
        str, typer.Option(help="A Postgres URL for the replicas of impls that can use one.")
    ] = "",
    as_json: options.Json = False,
    save: options.Save = None,
) -> int:
    """Measure what each way of saving a turn runs again after a kill, and what it costs."""
    import asyncio

    from compare.cli.views.durable import print_durable
    from compare.core import results
    from compare.core.system.terminal import print_json
    from compare.lab.check.running import among
    from compare.lab.extras.durability.running import PARTS, has_failed, is_wanted, measure, ways_of
    from compare.lab.hosting.temporal import check_available
    from compare.lab.impls.variant import ENGINES

    parts = among(part, PARTS, "--part")
    engines = among(durable, (_AS_IT_IS, *ENGINES), "--durable")
    impls = options.choose(impl, None)
    if not impl:
        impls = [one for one in impls if one.engines_in_agent or len(ways_of(one, profile)) > 1]
    columns = [
        (one, variant)
        for one in impls
        for _, variant in ways_of(one, profile)
        if (variant.durable or _AS_IT_IS) in engines
        or (not variant.durable and set(engines) & set(one.engines_in_agent))
    ]
    if not columns:
        raise InputError("no chosen impl has that engine; choose another --impl or --durable")
    if not (columns := [c for c in columns if any(is_wanted(name, c[0]) for name in parts)]):
        raise InputError("--part long is for impls with a durable_delta.py; choose one of those")
    if any(variant.durable == "temporal" for _, variant in columns):
        try:
            check_available("")
        except InputError:
            raise InputError(
                "`temporal` is not on PATH; install it (https://docs.temporal.io/cli), "
                "or name the other engines with --durable"
            ) from None
    results.check_destination(save)

    saved = asyncio.run(measure(columns, parts, checkpoints))

    if save:
        results.save(save, saved)
    if as_json:
        print_json(saved)
    else:
        print_durable(saved["results"], impls)
    return int(any(map(has_failed, saved["results"])))

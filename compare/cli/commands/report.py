from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.lab.impls.variant import columns_of
from compare.shared.errors import InputError


def command(
    out: Annotated[Path, typer.Option(help="The folder for index.html, report.md and the CSVs.")],
    impl: options.Impls = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="First run the matrix and the quick benchmark.")
    ] = False,
    shipped: Annotated[bool, typer.Option("--shipped", help="Ignore your own results.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write the comparison as one offline page, from your results or the shipped ones."""
    import gc

    from compare.core import results
    from compare.core.system import terminal
    from compare.lab.impls.folders import select_impls

    if refresh and shipped:
        raise InputError("--shipped would ignore what --refresh measures; use one of them")
    if out.is_file():
        raise InputError(f"--out {out} is a file; name a folder")
    impls, page = select_impls(impl), out / "index.html"
    results.check_destination(page)
    if refresh:
        import asyncio

        from compare.lab.bench.running import QUICK_PARTS, keep_parts, run_bench
        from compare.lab.check import running

        columns = columns_of(impls, options.profiles("both"))
        running.check(columns, None, None, accept=False)
        keep_parts(asyncio.run(run_bench(columns, QUICK_PARTS, 0, quick=True)))

    gc.disable()  # Results are a million objects, and next to no garbage.
    try:
        from compare.lab.report.files import write_report
        from compare.lab.report.sources import gather

        write_report(gather(impls, shipped_only=shipped, others=not impl), out)
    finally:
        gc.freeze()
        gc.enable()

    if as_json:
        terminal.print_json({"report": str(page)})
    else:
        terminal.out.print(terminal.plain(page), soft_wrap=True)

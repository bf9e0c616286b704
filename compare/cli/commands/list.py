from compare.cli import options


def command(impl: options.Impls = None, as_json: options.Json = False) -> None:
    """Show the impls, their framework versions, and which environments are built."""
    from rich import box
    from rich.table import Table

    from compare.core.system.terminal import out, plain, print_json
    from compare.lab.impls import environments
    from compare.lab.impls.folders import select_impls

    rows = []
    for chosen in select_impls(impl):
        built = environments.is_built(folder := environments.location(chosen))
        size = environments.size_mb(folder) if built else None
        rows.append(chosen.describe() | {"built": built, "size_mb": size})
    if as_json:
        print_json({"impls": rows})
        return
    table = Table("impl", "framework", "version", "loop", "environment", box=box.SIMPLE_HEAD)
    for row in rows:
        loop = "hand-written" if row["own_loop"] else "framework's"
        state = f"{row['size_mb']:.0f} MB" if row["built"] else "not built"
        table.add_row(*map(plain, (row["name"], row["framework"], row["version"], loop, state)))
    out.print(table)

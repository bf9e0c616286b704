from compare import options


def command(impl: options.Impls = None, as_json: options.Json = False) -> None:
    """Show the impls and their framework versions."""
    from rich import box
    from rich.table import Table

    from compare.impls import select_impls
    from compare.terminal import out, plain, print_json

    rows = [chosen.describe() for chosen in select_impls(impl)]
    if as_json:
        print_json({"impls": rows})
        return
    table = Table("impl", "framework", "version", "loop", box=box.SIMPLE_HEAD)
    for row in rows:
        loop = "written here" if row["own_loop"] else "the framework's"
        table.add_row(*map(plain, (row["name"], row["framework"], row["version"], loop)))
    out.print(table)

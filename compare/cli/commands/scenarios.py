from typing import Annotated

import typer

from compare.cli import options


def command(
    schema: Annotated[bool, typer.Option("--schema", help="Print the JSON Schema.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the scenarios, or print the schema for writing one."""
    import json

    from rich import box
    from rich.table import Table

    from compare.core.system.terminal import out, plain, print_json
    from compare.lab.check.files import select_scenarios
    from compare.lab.check.scenario import Scenario

    if schema:
        print(json.dumps(Scenario.model_json_schema(), indent=2))
        return
    rows = [
        s.model_dump(include={"name", "group", "title", "why", "links"}) for s in select_scenarios()
    ]
    if as_json:
        print_json({"scenarios": rows})
        return
    table = Table("group", "scenario", "what happens", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(plain, (row["group"], row["name"], row["title"])))
    out.print(table)

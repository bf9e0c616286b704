from pathlib import Path
from typing import Annotated, Literal

import typer

from compare.cli import options
from compare.shared.errors import InputError

_EXAMPLE = "issue_refund"
_OTHER_TOOL = f"# These lines guard only a tool named {_EXAMPLE}. For another, add --tool NAME."
_REPLACED = (
    " over an earlier release's copy. Its API has changed: `compare fix --framework NAME` prints "
    "the lines to use."
)


def command(
    impl: Annotated[str | None, typer.Option(help="A name or a folder.")] = None,
    scenario: Annotated[
        str | None,
        typer.Option(help="A scenario, a fault or a metric.", show_default="list the impl's fixes"),
    ] = None,
    service: Annotated[
        Literal["key", "lookup", "blind"] | None,
        typer.Option(
            "--recipe",
            case_sensitive=False,
            help="How to pay once, for a service that takes a key, can be asked, or neither.",
        ),
    ] = None,
    framework: Annotated[
        str | None,
        typer.Option(help="For a recipe: a framework, such as langgraph, or python or node."),
    ] = None,
    tool: Annotated[str, typer.Option(help="For a recipe: the tool's name.")] = _EXAMPLE,
    write: Annotated[
        Path | None, typer.Option(help="Write the guard to this file: once.py or once.mjs.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Print a fix whole, to paste: its imports, its helpers and where to register it."""
    from dataclasses import asdict

    from compare.core.faults.catalog import scenarios_of
    from compare.core.system.terminal import out, plain, print_json
    from compare.lab.check.cures import cured_by, fixes_for, own_fixes
    from compare.lab.impls.folders import select_impls
    from compare.testing import recipes

    if not (impl or scenario or service or framework or write):
        raise InputError("say what to print: --impl NAME, --scenario NAME or --recipe blind")
    chosen = select_impls([impl]) if impl else []
    if impl and len(chosen) != 1:
        raise InputError("--impl takes one impl here; name it")
    names = (scenario, *scenarios_of(scenario)) if scenario else ()
    service = service or recipes.service_for(names) or ("blind" if framework else None)
    found, others = [], cured_by(names) if names and not chosen else []
    if chosen and names:
        found = fixes_for(chosen[0], names, may_lack=bool(service))
    elif chosen and not service:
        found = own_fixes(chosen[0])
    elif names and not (others or service):
        raise InputError(
            f"no impl has a fix for {scenario}; `compare fix --impl X` lists those of X"
        )
    recipe = None
    if service:
        plainly = "javascript" if write and write.suffix.lower() == ".mjs" else "python"
        language, name = recipes.choose(framework or plainly)
        name = chosen[0].name if chosen and not framework else name
        recipe = recipes.recipe(service, language, name, tool)
    has_replaced = bool(write and recipes.write_guard(write))

    if as_json:
        more = {"recipe": recipe and asdict(recipe), "impls": others, "wrote": write and str(write)}
        print_json({"fixes": [asdict(fix) for fix in found], **more})
        return
    blocks = [fix.text() for fix in found if scenario and not (fix.is_recipe and recipe)]
    if recipe:
        # Below a fix, which is Python to paste, it must not break what is pasted.
        lines = recipe.text().splitlines()
        commented = "\n".join(f"# {line}".rstrip() for line in lines)
        blocks.append(commented if blocks else recipe.text())
        if tool == _EXAMPLE:
            blocks[-1] += f"\n{_OTHER_TOOL}"
    if others:
        blocks.append(f"Add --impl to print the fix of one of these: {', '.join(others)}.")
    if write:
        blocks.append(f"Wrote {write}{_REPLACED if has_replaced else '.'}")
    if blocks:
        out.print(plain("\n\n\n".join(blocks)), soft_wrap=True)
    if found and not scenario:
        for fix in found:
            out.print(plain(", ".join(fix.names), "bold"), plain(f"\n  {fix.why}"), sep="")
        out.print("\nAdd --scenario with one of these names to print its fix.")

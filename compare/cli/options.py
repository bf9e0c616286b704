"""The flags that several commands share, and what their values mean."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from compare.impls.folders import Impl, select_impls
from compare.impls.variant import STANDIN, Profile, Variant
from shared.errors import InputError
from shared.protocol import Wire

PRODUCTION = "Production options"

Impls = Annotated[
    list[str] | None,
    typer.Option("--impl", help="A name, all, or a folder. Repeats.", show_default="all"),
]
With = Annotated[
    list[str] | None,
    typer.Option("--with", help="PACKAGE==VERSION: run on that release, leaving the lock alone."),
]
Scenarios = Annotated[
    list[str] | None,
    typer.Option("--scenario", help="A name, a group or a YAML file. Repeats.", show_default="all"),
]
OneImpl = Annotated[str, typer.Option("--impl", help="A name or a folder.")]
OneProfile = Annotated[Profile, typer.Option("--profile", case_sensitive=False)]
ProfileChoice = Literal["stock", "hardened", "both"]
Profiles = Annotated[ProfileChoice, typer.Option("--profile", case_sensitive=False)]
ModelFlag = Annotated[str, typer.Option("--model", help="standin, anthropic:ID or openai:ID.")]
BaseUrl = Annotated[str | None, typer.Option("--base-url", help="As in the provider's SDK.")]
WireFlag = Annotated[
    Wire | None,
    typer.Option("--wire", case_sensitive=False, help="The protocol that the stand-in speaks."),
]
Datos = Annotated[Path | None, typer.Option("--datos", help="A folder with your own data files.")]
State = Annotated[Path | None, typer.Option("--state", help="Keep the airline and threads here.")]
Thread = Annotated[str, typer.Option("--thread", help="The conversation to go on with.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Save = Annotated[
    Path | None,
    typer.Option("--save", help="Write results and evidence to a .json, .json.gz or .json.xz."),
]
Stream = Annotated[bool, typer.Option("--stream", help="Ask the model for streamed replies.")]
Pattern = Annotated[
    str,
    typer.Option(
        "--pattern", help="react, plan, reflect, workflow or team.", rich_help_panel=PRODUCTION
    ),
]
Rag = Annotated[
    bool, typer.Option("--rag", help="Add the search tools.", rich_help_panel=PRODUCTION)
]
Embeddings = Annotated[
    str | None,
    typer.Option(
        "--embeddings",
        help="Search with this sentence-transformers model, or `default`.",
        rich_help_panel=PRODUCTION,
    ),
]
Tools = Annotated[
    Literal["functions", "mcp"],
    typer.Option(
        "--tools", case_sensitive=False, help="How tools connect.", rich_help_panel=PRODUCTION
    ),
]
Checkpoints = Annotated[
    str,
    typer.Option("--checkpoints", help="A Postgres URL for threads.", rich_help_panel=PRODUCTION),
]


def choose(names: list[str] | None, releases: list[str] | None) -> list[Impl]:
    """Apply `--impl` and `--with`."""
    if not releases:
        return select_impls(names)
    from compare.impls.locks import on_releases

    return on_releases(select_impls(names), releases)


def profiles(choice: ProfileChoice) -> list[Profile]:
    return ["stock", "hardened"] if choice == "both" else [choice]


def with_model(
    variant: Variant, impls: list[Impl], model: str, wire: Wire | None, base_url: str | None
) -> Variant:
    """Apply `--model` and `--wire`."""
    if model.lower() == STANDIN:
        if base_url:
            raise InputError("--base-url needs a provider; add --model anthropic:ID or openai:ID")
        return replace(variant, wire=standin_wire(impls, wire))
    provider, _, model_id = model.partition(":")
    if provider.lower() not in ("anthropic", "openai") or not model_id.strip():
        raise InputError(f"unknown model {model!r}; use standin, anthropic:ID or openai:ID")
    spoken: Wire = "openai" if provider.lower() == "openai" else "anthropic"
    if wire not in (None, spoken):
        raise InputError(f"--model {model} speaks the {spoken} wire; drop --wire {wire}")
    return replace(variant, wire=spoken, model_id=model_id.strip())


def able(impls: list[Impl], variant: Variant) -> list[Impl]:
    """The impls that can run this way. The others are named; if none can, that is bad usage."""
    from compare.system.terminal import progress

    lacking = {impl.name: lack for impl in impls if (lack := variant.lacks(impl))}
    notes = [f"{name} lacks {lack}" for name, lack in lacking.items()]
    if len(lacking) == len(impls):
        raise InputError(f"{notes[0]}; choose another impl or drop the option that needs it")
    for note in notes:
        progress(f"skipped: {note}")
    return [impl for impl in impls if impl.name not in lacking]


def standin_wire(impls: list[Impl], chosen: Wire | None) -> Wire:
    """`--wire`, else the only one that every impl speaks, else the default."""
    spoken = [wire for wire in impls[0].wires if all(wire in impl.wires for impl in impls)]
    return chosen or (spoken[0] if len(spoken) == 1 else Variant.wire)

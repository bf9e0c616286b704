"""The flags that several commands share, and what their values mean."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from compare.lab.impls.folders import Impl, select_impls
from compare.lab.impls.variant import STANDIN, Column, Engine, Profile, Variant
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS, Wire
from compare.shared.spec import Payments

if TYPE_CHECKING:
    from compare.core.results import SkippedImpl

_MAX_TIMEOUT_S = 86_400


def production(name: str, help: str, **more: Any) -> Any:
    return typer.Option(name, help=help, rich_help_panel="Production options", **more)


def _impl_names() -> list[str]:
    return ["all", *(impl.name for impl in select_impls())]


Impls = Annotated[
    list[str] | None,
    typer.Option(
        "--impl",
        help="A name, all, or a folder. Repeats.",
        show_default="all",
        autocompletion=_impl_names,
    ),
]
With = Annotated[
    list[str] | None,
    typer.Option("--with", help="PACKAGE==VERSION: run on that release, leaving the lock alone."),
]
Scenarios = Annotated[
    list[str] | None,
    typer.Option("--scenario", help="A name, a group or a YAML file. Repeats.", show_default="all"),
]
OneImpl = Annotated[
    str, typer.Option("--impl", help="A name or a folder.", autocompletion=_impl_names)
]
OneProfile = Annotated[Profile, typer.Option("--profile", case_sensitive=False)]
ProfileChoice = Literal["stock", "hardened", "both"]
Profiles = Annotated[ProfileChoice, typer.Option("--profile", case_sensitive=False)]
_MODELS = "anthropic:ID, openai:ID, gemini:ID or bedrock:ID"
ModelFlag = Annotated[str, typer.Option("--model", help=f"standin, {_MODELS}.")]
BaseUrl = Annotated[str | None, typer.Option("--base-url", help="As in the provider's SDK.")]
WireFlag = Annotated[
    Wire | None,
    typer.Option(
        "--wire",
        case_sensitive=False,
        help="The model's protocol: Anthropic Messages, OpenAI Chat Completions or Responses.",
    ),
]
Timeout = Annotated[
    float | None,
    typer.Option(
        "--timeout",
        metavar="SECONDS",
        help="How long to wait for one model request.",
        show_default=f"{Variant().limits.timeout_s:g}",
    ),
]
MaxTokens = Annotated[
    int, typer.Option("--max-tokens", metavar="N", min=1, help="The longest reply to ask for.")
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
PaymentsFlag = Annotated[
    Payments,
    typer.Option(
        "--payments",
        case_sensitive=False,
        help="lookup and blind charge every request, and only lookup can be asked what was paid.",
    ),
]
Pattern = Annotated[str, production("--pattern", "react, plan, reflect, workflow or team.")]
Rag = Annotated[bool, production("--rag", "Add the search tools.")]
Embeddings = Annotated[
    str | None,
    production("--embeddings", "Search with this sentence-transformers model, or `default`."),
]
Tools = Annotated[
    Literal["functions", "mcp"], production("--tools", "How tools connect.", case_sensitive=False)
]
Checkpoints = Annotated[str, production("--checkpoints", "A Postgres URL for threads.")]
Durable = Annotated[
    Engine | None,
    production("--durable", "Save each step of a turn with this engine.", case_sensitive=False),
]
Temporal = Annotated[
    str,
    production(
        "--temporal",
        "The server for --durable temporal. Without it, one is started.",
        metavar="HOST:PORT",
    ),
]


def choose(names: list[str] | None, releases: list[str] | None) -> list[Impl]:
    """Apply `--impl` and `--with`."""
    if not releases:
        return select_impls(names)
    from compare.lab.impls.locks import on_releases

    return on_releases(select_impls(names), releases)


def profiles(choice: ProfileChoice) -> list[Profile]:
    return ["stock", "hardened"] if choice == "both" else [choice]


def with_model(
    variant: Variant, impls: list[Impl], model: str, wire: Wire | None, base_url: str | None
) -> Variant:
    """Apply `--model` and `--wire`."""
    if model.lower() == STANDIN:
        if base_url:
            raise InputError(f"--base-url needs a provider; add --model {_MODELS}")
        # `--wire`, else the only one that every impl speaks, else the default.
        common = [one for one in impls[0].wires if all(one in impl.wires for impl in impls)]
        return replace(variant, wire=wire or (common[0] if len(common) == 1 else Variant.wire))
    provider, _, model_id = model.partition(":")
    wires = [one for one, owner in PROVIDERS.items() if owner == provider.lower()]
    if not wires or not model_id.strip():
        raise InputError(f"unknown model {model!r}; use standin, {_MODELS}")
    if wire not in (None, *wires):
        spoken = " or ".join(wires)
        raise InputError(f"--model {model} speaks the {spoken} wire; drop --wire {wire}")
    return replace(variant, wire=wire or wires[0], model_id=model_id.strip())


def with_timeout(variant: Variant, seconds: float | None) -> Variant:
    """Apply `--timeout`."""
    # Eval journals are named after the variant, so 60.0 must not replace the default's 60.
    if seconds is None or seconds == variant.limits.timeout_s:
        return variant
    if not 0 < seconds <= _MAX_TIMEOUT_S:
        raise InputError(
            f"--timeout {seconds:g} is out of range; give seconds above 0, up to {_MAX_TIMEOUT_S}"
        )
    return replace(variant, limits=replace(variant.limits, timeout_s=seconds))


def with_engine(variant: Variant, engine: Engine | None, address: str) -> Variant:
    """Apply `--durable` and `--temporal`."""
    if address and engine != "temporal":
        raise InputError("--temporal names the server of an engine; add --durable temporal")
    return replace(variant, durable=engine, temporal_address=address)


def on_their_wires(
    impls: Sequence[Impl], variant: Variant, wire: Wire | None, state: Path | None = None
) -> list[Column]:
    """Each impl with the variant on its own wire.

    That is `--wire`, else the wire that its `--state` was saved with, else the default if the impl
    speaks it, else its own first. A real model allows only its provider's wires.
    """
    provider = PROVIDERS[variant.wire]
    allowed = [one for one in PROVIDERS if not variant.model_id or PROVIDERS[one] == provider]

    def wire_of(impl: Impl) -> Wire:
        from compare.lab.hosting.state import stored_settings

        stored = state and stored_settings(state / impl.name)
        wishes: list[Wire] = [*([stored["wire"]] if stored else []), allowed[0], *impl.wires]
        return next((one for one in wishes if one in allowed and one in impl.wires), allowed[0])

    return [(impl, replace(variant, wire=wire or wire_of(impl))) for impl in impls]


def split_able(columns: Sequence[Column]) -> tuple[list[Column], dict[Impl, str]]:
    """Those that can run, and what each other impl lacks. If none can, that is bad usage."""
    lacking = {impl: lack for impl, variant in columns if (lack := variant.lacks(impl))}
    runnable = [column for column in columns if column[0] not in lacking]
    if not runnable:
        impl, variant = columns[0]
        why = variant.why_lacking(impl)
        cause = f"{lacking[impl]} ({why.removesuffix('.')})" if why else lacking[impl]
        raise InputError(
            f"{impl.name} lacks {cause}; choose another impl or drop the option that needs it"
        )
    if (variant := runnable[0][1]).durable == "temporal":
        from compare.lab.hosting.temporal import check_available

        check_available(variant.temporal_address)
    return runnable, lacking


def skipped_rows(lacking: dict[Impl, str], variant: Variant) -> list["SkippedImpl"]:
    """For JSON: each impl that did not run, what it lacks and, if it says so, why."""
    return [
        {"impl": impl.name, "lacks": lack, "why": why}
        if (why := variant.why_lacking(impl))
        else {"impl": impl.name, "lacks": lack}
        for impl, lack in lacking.items()
    ]


def able_columns(columns: Sequence[Column]) -> list[Column]:
    """Those that can run. The others are named on stderr."""
    from compare.core.system.terminal import progress

    runnable, lacking = split_able(columns)
    for impl, lack in lacking.items():
        progress(f"skipped: {impl.name} lacks {lack}")
    return runnable


_Command = Callable[..., int]


def spelling_out(group: type) -> Callable[[_Command], _Command]:
    """Typer reads flags off a signature, so this spells a command's first parameter out."""
    shared = inspect.signature(group).parameters

    def decorate(command: _Command) -> _Command:
        _, *own = inspect.signature(command).parameters.values()

        def spelled_out(**given: Any) -> int:
            return command(group(**{name: given.pop(name) for name in shared}), **given)

        parameters = [*own, *shared.values()]
        spelled_out.__doc__ = command.__doc__
        spelled_out.__annotations__ = {each.name: each.annotation for each in parameters}
        spelled_out.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return spelled_out

    return decorate

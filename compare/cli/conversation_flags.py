"""The flags that `run` and `chat` have in common, declared once."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compare.cli import options
from compare.cli.options import spelling_out
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant

if TYPE_CHECKING:
    from compare.lab.airline.setup import AirlineSetup


def _option(name: str, help: str, **more: Any) -> Any:
    return typer.Option(name, help=help, rich_help_panel=options.PRODUCTION, **more)


@dataclass(frozen=True)
class ConversationFlags:
    releases: options.With = None
    profile: options.OneProfile = "hardened"
    model: options.ModelFlag = "standin"
    base_url: options.BaseUrl = None
    wire: options.WireFlag = None
    datos: options.Datos = None
    state: options.State = None
    thread: options.Thread = "main"
    pattern: options.Pattern = "react"
    rag: options.Rag = False
    embeddings: options.Embeddings = None
    summarize: Annotated[bool, _option("--summarize", "Summarise long histories.")] = False
    budget: Annotated[int, _option("--summary-tokens", "When to summarise.", min=100)] = 2000
    user: Annotated[str, _option("--user", "Remember this user's preferences.")] = ""
    tools: options.Tools = "functions"
    trace: Annotated[str | None, _option("--trace", "Send spans to this OTLP URL or file.")] = None
    trace_text: Annotated[bool, _option("--trace-text", "Keep message text in spans.")] = False
    checkpoints: options.Checkpoints = ""
    timeout: options.Timeout = None
    durable: options.Durable = None
    temporal: options.Temporal = ""

    def prepare(
        self, names: list[str] | None, *, stream: bool
    ) -> "tuple[list[Impl], AirlineSetup]":
        """The impls that can run this way, and what they share."""
        impls, setup, _ = self.prepare_all(names, stream=stream)
        return impls, setup

    def prepare_all(
        self, names: list[str] | None, *, stream: bool
    ) -> "tuple[list[Impl], AirlineSetup, dict[Impl, str]]":
        """As `prepare`, and also what each of the other impls lacks."""
        from compare.lab.airline.setup import set_up

        impls = options.choose(names, self.releases)
        variant = Variant(
            self.profile,
            stream=stream,
            pattern=self.pattern.lower(),
            rag=self.rag or bool(self.embeddings),
            summary_tokens=self.budget if self.summarize else 0,
            user=self.user,
            mcp=self.tools == "mcp",
            trace=self.trace,
            trace_text=self.trace_text,
            checkpoints_url=self.checkpoints,
        )
        variant = options.with_model(variant, impls, self.model, self.wire, self.base_url)
        variant = options.with_timeout(variant, self.timeout)
        variant = options.with_engine(variant, self.durable, self.temporal)
        columns, lacking = options.split_able(
            options.on_their_wires(impls, variant, self.wire, self.state)
        )
        setup = set_up(columns[0][1], self.datos, self.base_url, self.state, self.embeddings)
        wires = {impl.name: own.wire for impl, own in columns}
        return [impl for impl, _ in columns], replace(setup, wires=wires), lacking


with_conversation_flags = spelling_out(ConversationFlags)

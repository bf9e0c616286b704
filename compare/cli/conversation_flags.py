"""The flags that `run` and `chat` have in common, declared once."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from compare.cli import options
from compare.cli.options import production, spelling_out
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.shared.spec import Payments

if TYPE_CHECKING:
    from compare.lab.airline.setup import AirlineSetup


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
    summarize: Annotated[bool, production("--summarize", "Summarise long histories.")] = False
    budget: Annotated[int, production("--summary-tokens", "When to summarise.", min=100)] = 2000
    user: Annotated[str, production("--user", "Remember this user's preferences.")] = ""
    tools: options.Tools = "functions"
    trace: Annotated[str | None, production("--trace", "Send spans to this OTLP URL or file.")] = (
        None
    )
    trace_text: Annotated[bool, production("--trace-text", "Keep message text in spans.")] = False
    checkpoints: options.Checkpoints = ""
    timeout: options.Timeout = None
    max_tokens: options.MaxTokens = Variant.max_tokens
    durable: options.Durable = None
    temporal: options.Temporal = ""

    def prepare(
        self, names: list[str] | None, *, stream: bool, payments: Payments
    ) -> "tuple[list[Impl], AirlineSetup, dict[Impl, str]]":
        """The impls that can run this way, what they share, and what each of the others lacks."""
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
            max_tokens=self.max_tokens,
        )
        variant = options.with_model(variant, impls, self.model, self.wire, self.base_url)
        variant = options.with_timeout(variant, self.timeout)
        variant = options.with_engine(variant, self.durable, self.temporal)
        columns, lacking = options.split_able(
            options.on_their_wires(impls, variant, self.wire, self.state)
        )
        setup = set_up(columns[0][1], self.datos, self.base_url, self.state, self.embeddings)
        wires = {impl.name: own.wire for impl, own in columns}
        return (
            [impl for impl, _ in columns],
            replace(setup, wires=wires, payments=payments),
            lacking,
        )


with_conversation_flags = spelling_out(ConversationFlags)

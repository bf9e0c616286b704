"""Everything that a user can choose about how an impl runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from compare.lab.impls.folders import Impl
from compare.shared.protocol import PROVIDERS, Limits, Model, Wire

Profile = Literal["stock", "hardened"]
Engine = Literal["step", "dbos", "temporal", "delta"]
"""What saves a turn while it runs, so that a new process can go on with it."""
ENGINES: tuple[Engine, ...] = get_args(Engine)
STANDIN = "standin"
OPTION_LAYERS = ("tracing", "postgres", "mcp_tools", "preferences", "summary", "call_limit")
"""Outermost first."""
_STANDIN_NAMES = {
    "anthropic": "claude-sonnet-4-6",
    "openai": "gpt-4o",
    "responses": "gpt-5",
    "gemini": "gemini-3-flash-preview",
    "bedrock": "us.anthropic.claude-sonnet-4-6",
}
"""Frameworks look a model's abilities up by name, so the stand-in answers to real ones."""


@dataclass(frozen=True)
class Variant:
    profile: Profile = "hardened"
    wire: Wire = "anthropic"
    model_id: str = ""
    """Empty for the stand-in."""
    stream: bool = False
    limits: Limits = field(default_factory=Limits)
    pattern: str = "react"
    rag: bool = False
    summary_tokens: int = 0
    user: str = ""
    mcp: bool = False
    trace: str | None = None
    """Where spans go: a URL, a file, or "" to keep them in memory. None turns tracing off."""
    trace_text: bool = False
    checkpoints_url: str = field(default="", repr=False)
    durable: Engine | None = None
    temporal_address: str = ""
    """`HOST:PORT`. If it is empty, a session that needs a server starts its own."""
    max_tokens: int = Model.max_tokens
    call_limit: bool = False
    """Allows each effect one call, by the framework's own setting."""

    @property
    def model(self) -> str:
        """As `--model` spells it."""
        return f"{PROVIDERS[self.wire]}:{self.model_id}" if self.model_id else STANDIN

    @property
    def model_name(self) -> str:
        """As requests spell it."""
        return self.model_id or _STANDIN_NAMES[self.wire]

    @property
    def needs_extras(self) -> bool:
        return self.mcp or self.trace is not None or bool(self.checkpoints_url or self.durable)

    def runs_on_extras(self, impl: Impl) -> bool:
        """A wire's SDK may be among the extras, so that it adds no weight on the other wires."""
        apart = impl.about.get("wires-in-extras", [])
        return self.as_run_by(impl).needs_extras or (isinstance(apart, list) and self.wire in apart)

    def as_run_by(self, impl: Impl) -> "Variant":
        """Without an engine that the impl's `agent.py` has anyway."""
        return replace(self, durable=None) if self.durable in impl.engines_in_agent else self

    def _options(self) -> list[str]:
        wanted = {
            "tracing": self.trace is not None,
            "postgres": bool(self.checkpoints_url),
            "mcp_tools": self.mcp,
            "preferences": bool(self.user),
            "summary": bool(self.summary_tokens),
            "call_limit": self.call_limit,
        }
        return [layer for layer in OPTION_LAYERS if wanted[layer]]

    def _pattern(self) -> list[str]:
        return [] if self.pattern == "react" else [f"pattern_{self.pattern}"]

    def _durable(self, impl: Impl) -> list[str]:
        return [f"durable_{self.durable}"] if self.as_run_by(impl).durable else []

    def layers(self, impl: Impl) -> tuple[str, ...]:
        """The files to stack on `agent.py`, outermost first."""
        hardening = ["hardening"] if self.profile == "hardened" else []
        # The engine lies under the hardening, which so wraps its turns as it wraps the stock ones.
        inner = [*self._durable(impl), *self._pattern(), f"wire_{self.wire}"]
        layers = [*self._options(), *hardening, *inner]
        return tuple(layer for layer in layers if impl.has(layer))

    def lacks(self, impl: Impl) -> str | None:
        """What the impl would need in order to run this way, if anything."""
        if self.wire not in impl.wires:
            return f"the {self.wire} wire"
        wanted = [*self._durable(impl), *self._options(), *self._pattern()]
        if missing := [layer for layer in wanted if not impl.has(layer)]:
            return f"{missing[0]}.py"
        unfit = [layer for layer in wanted if layer in impl.layers_not_on(str(self.durable))]
        return f"a {unfit[0]}.py that works with --durable {self.durable}" if unfit else None

    def why_lacking(self, impl: Impl) -> str | None:
        """The reason that the impl gives for lacking this engine, if it lacks it and gives one."""
        is_lacking = any(not impl.has(layer) for layer in self._durable(impl))
        return impl.why_no_engine(str(self.durable)) if is_lacking else None


Column = tuple[Impl, Variant]
"""An impl, and how it is to run."""


def columns_of(impls: Iterable[Impl], profiles: Sequence[Profile]) -> list[Column]:
    """Each impl in each profile, on the first wire that it speaks."""
    return [(impl, Variant(profile, impl.wires[0])) for impl in impls for profile in profiles]

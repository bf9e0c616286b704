"""A fault: what goes wrong, where and how often."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from compare.evidence.moments import Moment
from shared.protocol import Wire

AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Texts = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]

CallFault = Literal[
    "set_arguments",
    "drop_argument",
    "unknown_tool",
    "repeat_call",
    "add_call",
    "broken_json",
    "cut_off",
    "text_beside",
    "kill_in_parallel_call",
]
"""Rewrites a tool call that the model was about to make."""
ReplyFault = Literal[
    "pay_unasked",
    "say",
    "add_text",
    "loop",
    "empty",
    "refuse",
    "think",
    "http_error",
    "hang",
    "close_stream",
    "stream_error",
    "kill_at_model",
]
"""Replaces or decorates whatever the model was about to reply."""
ServerFault = Literal[
    "small_window",
    "keep_alive",
    "window_exceeded",
    "error_in_200",
    "finish_with_error",
    "content_as_list",
    "no_usage",
    "empty_first_chunk",
    "empty_call_list",
    "empty_call_ids",
    "same_call_id",
    "stop_with_calls",
    "no_call_index",
    "same_call_index",
    "arguments_as_object",
    "call_as_text",
    "reasoning_content",
    "thought_signature",
]
"""A limit or a habit of the server, whatever its model replies."""
ToolFault = Literal["lose_reply", "raise", "inject", "kill", "cancel"]
"""Strikes inside a tool. A kill or a cancel can strike at any other moment too."""
HostFault = Literal["approve_raises", "card_declined", "gateway_down"]

_NEEDS = {
    "set_arguments": "arguments",
    "drop_argument": "argument",
    "add_call": "tool",
    "text_beside": "text",
    "say": "text",
    "add_text": "text",
    "inject": "text",
    "http_error": "status",
    "small_window": "tokens",
}
_IN_A_STREAM = (
    *("close_stream", "stream_error", "keep_alive"),
    *("empty_first_chunk", "no_call_index", "same_call_index"),
)
_ONLY_ON: dict[str, tuple[Wire, ...]] = {
    # Other servers copy Chat Completions, so that is where their habits show.
    **dict.fromkeys(get_args(ServerFault), ("openai",)),
    **dict.fromkeys(("small_window", "keep_alive"), get_args(Wire)),
    "window_exceeded": ("anthropic",),
}
_FILLER = " Lorem ipsum dolor sit amet, consectetur adipiscing elit."


def padded(text: str, characters: int) -> str:
    """The text, with that much filler after it."""
    return (text + (_FILLER * (characters // len(_FILLER) + 1))[:characters]).rstrip()


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_letter_case(cls, given: Any) -> Any:
        return {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else given


class Fault(Strict):
    do: Annotated[Literal[CallFault, ReplyFault, ServerFault, ToolFault, HostFault], AnyCase]
    at: str = "any"
    """The tool that is about to be called, or `text` for a reply that calls none."""
    times: Annotated[Annotated[int, Field(ge=1, le=1000)] | Literal["always"], AnyCase] = 1
    """How often it strikes within its turn."""
    skip: int = Field(default=0, ge=0, le=1000)
    """How many chances it lets pass first."""
    when: Annotated[Moment, AnyCase] = "after_tool"
    """The moment of a `kill` or a `cancel`."""
    text: Texts = []
    padding: int = Field(default=0, ge=0, le=1_000_000)
    """Characters of filler that `inject` adds after its text."""
    tool: str | None = None
    arguments: dict[str, Any] = {}
    argument: str | None = None
    status: int | None = Field(default=None, ge=400, le=599)
    retry_after_s: int | None = Field(default=None, ge=1, le=5)
    tokens: int | None = Field(default=None, ge=1)
    """The size of a `small_window`."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (needed := _NEEDS.get(self.do)) and not getattr(self, needed):
            raise ValueError(f"{self.do} needs `{needed}`; add it")
        if self.do.startswith("kill") and self.times not in (1, 2, 3):
            raise ValueError("a kill can strike at most 3 times; lower `times`")
        if self.when != "after_tool" and self.do not in ("kill", "cancel"):
            raise ValueError("only a kill or a cancel takes `when`; remove it")
        if (self.do, self.when) == ("cancel", "before_delivery"):
            raise ValueError("a finished turn cannot be cancelled; choose an earlier `when`")
        return self

    @property
    def label(self) -> str:
        what = self.do if self.when == "after_tool" else f"{self.do} {self.when}"
        return what if self.at == "any" else f"{what} at {self.at}"

    @property
    def wires(self) -> tuple[Wire, ...]:
        """Those on which it can happen."""
        return _ONLY_ON.get(self.do, get_args(Wire))

    @property
    def needs_stream(self) -> bool:
        return self.do in _IN_A_STREAM

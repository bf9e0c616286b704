"""What some faults need to be told, as a scenario spells it."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

_FILLER = " Lorem ipsum dolor sit amet, consectetur adipiscing elit."
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Texts = Annotated[list[str], BeforeValidator(lambda v: v if isinstance(v, list) else [v])]


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _ignore_letter_case(cls, given: Any) -> Any:
        return {str(k).lower(): v for k, v in given.items()} if isinstance(given, dict) else given


class Settings(Strict):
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


def padded(text: str, characters: int) -> str:
    """The text, with that much filler after it."""
    return (text + (_FILLER * (characters // len(_FILLER) + 1))[:characters]).rstrip()

"""A user's command: split into words once, and filled in for each use."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from compare.shared.errors import InputError

BLANK = re.compile(r"\{(message|thread|state|port|id)\}")
_SHELL_WORDS = ("|", "||", "&&", ">", ">>", "<", "2>&1")


@dataclass(frozen=True)
class Template:
    """What a flag gave, with blanks in it."""

    flag: str
    text: str

    def has(self, *blanks: str) -> bool:
        return any(f"{{{blank}}}" in self.text for blank in blanks)


@dataclass(frozen=True)
class Command(Template):
    words: tuple[str, ...]

    @classmethod
    def read(cls, flag: str, text: str) -> Self:
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise InputError(f"{flag} cannot be split ({error}); check its quotes") from None
        if not words:
            raise InputError(f"{flag} is empty; give it a command")
        if sign := next((word for word in words if word in _SHELL_WORDS), None):
            raise InputError(
                f"{flag} runs without a shell, so `{sign}` means nothing; put it in a script"
            )
        if variable := re.match(r"\w+=", words[0]):
            raise InputError(f"{flag} runs without a shell; put `env` before {variable[0]}")
        return cls(flag, text, tuple(words))

    def filled(self, values: Mapping[str, str]) -> list[str]:
        return [fill(word, values) for word in self.words]


def fill(text: str, values: Mapping[str, str], escape: Callable[[str], str] = str) -> str:
    """In one pass, so that a message which holds `{state}` stays as it was typed."""
    return BLANK.sub(lambda blank: escape(values[blank[1]]), text)

"""What `frameworks.toml` says of each framework: how to know it, and where the guard attaches."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from compare.shared.errors import InputError

Language = Literal["python", "javascript"]

_JAVASCRIPT = re.compile(
    r"""/JS\b|\bruntime/node|^\s*(node|undici|npx|tsx|bun|deno)\b|\.[mc]?[jt]s(\s|$)"""
    r"""|^import .* from ["']|\brequire\(["']""",
    re.MULTILINE,
)
_PYTHON = re.compile(
    r"/Python\b|\bpython|^from [\w.]+ import |^\s*(async )?def \w+\(", re.MULTILINE
)


@dataclass(frozen=True)
class Framework:
    """The top of `frameworks.toml` explains the fields."""

    register: str
    title: str = ""
    language: Language = "python"
    signs: str = ""
    also: Sequence[str] = ()
    hook: str = ""
    mistyped: str = ""
    note: str = ""


@cache
def frameworks() -> dict[str, Framework]:
    text = Path(__file__).with_name("frameworks.toml").read_text("utf-8")
    return {name: Framework(**entry) for name, entry in tomllib.loads(text).items()}


def choose(given: str) -> tuple[Language, str]:
    """Resolve `--framework`, whatever its case, spaces and hyphens."""

    def bare(name: str) -> str:
        return re.sub(r"[\W_]", "", name.lower())

    for name, framework in frameworks().items():
        if bare(given) in map(bare, (name, *framework.also)):
            return framework.language, name
    known = ", ".join(name for name, framework in frameworks().items() if framework.signs)
    raise InputError(
        f"there is no recipe for {given!r}; use python or node, which suit any, or one of {known}"
    )


def language_of(text: str) -> Language:
    """From a program's User-Agent, command or source. Python, where nothing tells."""
    return "javascript" if _JAVASCRIPT.search(text) and not _PYTHON.search(text) else "python"


def framework_of(text: str) -> str | None:
    """The first framework of which a program's User-Agent or source shows a sign."""
    language = language_of(text)
    for name, framework in frameworks().items():
        is_possible = framework.signs and framework.language == language
        if is_possible and re.search(framework.signs, text, re.MULTILINE):
            return name
    return None

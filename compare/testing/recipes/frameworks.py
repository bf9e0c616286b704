"""What `frameworks.toml` says of each framework: how to know it, and how it takes a tool."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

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
    title: str
    language: Language
    signs: str
    register: str
    imports: str = ""


@cache
def frameworks() -> dict[str, Framework]:
    text = Path(__file__).with_name("frameworks.toml").read_text("utf-8")
    return {name: Framework(**entry) for name, entry in tomllib.loads(text).items()}


def choose(given: str) -> tuple[Language, str | None]:
    """Resolve `--framework`: a framework's name, or a language for a plain function."""
    name = given.lower()
    if name in frameworks():
        return frameworks()[name].language, name
    for language in get_args(Language):
        if name == language:
            return language, None
    known = ", ".join([*get_args(Language), *frameworks()])
    raise InputError(f"there is no recipe for {given!r}; choose one of {known}")


def language_of(text: str) -> Language:
    """From a program's User-Agent, command or source. Python, where nothing tells."""
    return "javascript" if _JAVASCRIPT.search(text) and not _PYTHON.search(text) else "python"


def framework_of(text: str) -> str | None:
    """The first framework of which a program's User-Agent or source shows a sign."""
    language = language_of(text)
    for name, framework in frameworks().items():
        if framework.language == language and re.search(framework.signs, text, re.MULTILINE):
            return name
    return None

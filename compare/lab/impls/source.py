"""Reads an impl's source: how long a file is, a definition, and which lines make each fix."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

_FIX = re.compile(r"Fix \((setting|custom)\) for ([\w\-, ]+?): (.*)")
_DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


@dataclass(frozen=True)
class Fix:
    kind: str
    """`setting` or `custom`."""
    names: tuple[str, ...]
    """The scenarios and metrics that it is for."""
    why: str
    line: int
    code: str
    """The comment, and the statement or definition under it."""


def code_lines(file: Path) -> int:
    return len(code_line_numbers(file))


def code_line_numbers(file: Path) -> set[int]:
    """Of the lines that are not blank, a comment or a docstring."""
    return _code_lines(file.read_text(encoding="utf-8-sig"))


@cache
def _code_lines(text: str) -> set[int]:
    prose = {
        line
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        for line in range(node.lineno, (node.end_lineno or 0) + 1)
    }
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return {number for number, line in lines if line and line[0] != "#"} - prose


def excerpt(file: Path, name: str) -> str:
    """The definition of a class, a function, a `Class.method` or a module's variable."""
    text = file.read_text(encoding="utf-8-sig")
    body = ast.parse(text).body
    for each in body:
        if isinstance(each, ast.Assign) and ast.unparse(each.targets[0]) == name:
            return "\n".join(text.splitlines()[each.lineno - 1 : each.end_lineno])
    for part in name.split("."):
        (node,) = (n for n in body if isinstance(n, _DEFINITIONS) and n.name == part)
        body = node.body
    first = min(piece.lineno for piece in (node, *node.decorator_list))
    return dedent("\n".join(text.splitlines()[first - 1 : node.end_lineno]))


def fixes(file: Path) -> list[Fix]:
    """Each is marked by a comment: `# Fix (setting) for hang, bad-key: why.`"""
    text = file.read_text(encoding="utf-8-sig") if file.exists() else ""
    lines, ends = text.splitlines(), _statement_ends(text)
    found = []
    for start, line in enumerate(lines):
        if line.strip().startswith("# Fix ("):
            stop = start + 1
            while stop < len(lines) and lines[stop].strip().startswith("#"):
                stop += 1
            comment = " ".join(line.strip().removeprefix("#").strip() for line in lines[start:stop])
            if marked := _FIX.match(comment.split(" Fix (")[0]):
                names = tuple(name.strip() for name in marked[2].split(","))
                code = dedent("\n".join(lines[start : ends.get(stop + 1, stop + 1)]))
                found.append(Fix(marked[1], names, marked[3], start + 1, code))
    return found


def _statement_ends(text: str) -> dict[int, int]:
    """For each line on which something starts, the last line of the largest such thing."""
    ends: dict[int, int] = {}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.stmt | ast.expr | ast.keyword):
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            ends[first] = max(ends.get(first, 0), node.end_lineno or 0)
    return ends

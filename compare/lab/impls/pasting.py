"""Makes a fix whole, so that it can be pasted: its imports, its helpers and its registration."""

import ast
import copy
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, fill

from compare.lab.impls.folders import Impl
from compare.lab.impls.scaffold import standalone_script
from compare.lab.impls.source import Fix, code_line_numbers, fixes
from compare.testing.recipes import recipe

_SECTION = re.compile(r"^@@ (.+?)(?: after (.+))?\n((?:(?!@@ ).*\n)*)", re.MULTILINE)
_OURS = ("agent", "shared")
_WIDTH = 100
_GUARDING = re.compile(r"\bguarded\(")
_NAME = re.compile(r"""#.*|"[^"\n]*"|(?<![\w.])([A-Za-z_]\w*)""")
Import = ast.Import | ast.ImportFrom


@dataclass(frozen=True)
class Wiring:
    words: tuple[str, ...]
    edits: str
    """Lines to remove (`-`), add (`+`) and keep (a space), and notes (`#`)."""
    first: str = ""
    """Edits that are no part of the fix, but take the script to where the fault can happen."""

    def is_for(self, line: str) -> bool:
        return any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", line) for word in self.words)


def read_wiring(file: Path) -> list[Wiring]:
    text = file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else ""
    sections = _SECTION.findall(text + "\n")
    edits = {title: body.strip("\n") for title, _, body in sections}
    return [
        Wiring(tuple(title.split(", ")), edits[title], edits.get(after, ""))
        for title, after, _ in sections
    ]


@dataclass(frozen=True)
class WholeFix:
    kind: str
    names: tuple[str, ...]
    why: str
    line: int
    warning: str
    """What it changes for the whole process, if anything."""
    code: str
    """To paste below a program's imports. Empty for a fix that is only a setting."""
    where: str
    """A sentence that introduces the registration."""
    registration: str
    """Edits to the standalone script or, if `is_diff` is false, the impl's own methods."""
    is_diff: bool
    is_recipe: bool = False
    """The fix is the guard, so its code and its two edits are those of the framework's recipe."""

    def text(self) -> str:
        """All of it as Python, with the registration in comments."""
        title = f"Fix ({self.kind}) for {', '.join(self.names)}: {self.why}"
        lines = (line.removeprefix("# ") for line in self.registration.splitlines())
        steps = "\n".join(f"# {line}".rstrip() for line in lines)
        warning = self.warning and _comment(self.warning)
        code = self.code and f"{self.code}\n"
        parts = (_comment(title), warning, code, f"{_comment(self.where)}\n{steps}")
        return "\n\n".join(filter(None, parts))


def whole_fixes(impl: Impl) -> list[WholeFix]:
    file = impl.folder / "hardening.py"
    if not (marked := fixes(file)):
        return []
    module, wirings = _Module(file), read_wiring(impl.folder / "wiring.diff")
    script = standalone_script(impl).name if impl.is_bundled else "the standalone script"
    return [
        _as_recipe(fix, impl)
        if impl.is_bundled and _GUARDING.search(_opening(fix))
        else _whole(fix, module, wirings, script)
        for fix in marked
    ]


def _opening(fix: Fix) -> str:
    lines = (line.strip() for line in fix.code.splitlines())
    return next((line for line in lines if not line.startswith(("#", "@"))), "")


def _as_recipe(fix: Fix, impl: Impl) -> WholeFix:
    made = recipe("blind", "python", impl.name, "pay_for_change")
    *code, register, request = made.code.splitlines()
    where, edits = f"{made.why} `{made.command}` writes the guard.", f"{register}\n{request}"
    return WholeFix(
        fix.kind, fix.names, fix.why, fix.line, "", "\n".join(code), where, edits, False, True
    )


def lines_for(impl: Impl, scenarios: Collection[str]) -> set[int]:
    """The lines of code in the fixes for these scenarios, and in the definitions that they need."""
    file = impl.folder / "hardening.py"
    module, lines = _Module(file), set[int]()
    for fix in (fix for fix in fixes(file) if set(fix.names) & set(scenarios)):
        lines.update(range(fix.line, fix.line + len(fix.code.splitlines())))
        for node in module.needed(module.statement_under(fix), set(_NAME.findall(fix.code))):
            lines.update(_span(node))
    return lines & code_line_numbers(file)


def _whole(fix: Fix, module: "_Module", wirings: list[Wiring], script: str) -> WholeFix:
    opening, own = _opening(fix), module.statement_under(fix)
    if wiring := next((wiring for wiring in wirings if wiring.is_for(opening)), None):
        added = (line[1:] for line in wiring.edits.splitlines() if line.startswith("+"))
        names = {name for line in added for name in _NAME.findall(line)}
        where = f"Register it as in these edits to {script}:"
        registration = "\n\n".join(filter(None, (wiring.first, wiring.edits)))
    else:
        methods = module.methods_for(fix, own)
        names = _names_in(methods)
        where = "The impl registers it in these methods, which build on its agent.py:"
        registration = "\n\n".join(dedent(module.source(method)) for method in methods)
    why, _, reach = fix.why.partition(" Process-wide: ")
    warning = reach and f"Warning, this changes the whole process: {reach}"
    code = module.closure(own, names)
    return WholeFix(
        fix.kind, fix.names, why, fix.line, warning, code, where, registration, bool(wiring)
    )


class _Module:
    """A `hardening.py`, as the statements that stand alone and the class that registers them."""

    def __init__(self, file: Path) -> None:
        text = file.read_text(encoding="utf-8-sig")
        self._lines, body = text.splitlines(), ast.parse(text).body
        imports = [node for node in body if isinstance(node, Import)]
        self._imports = [node for node in imports if not _is_ours(node)]
        ours = {_bound(alias) for node in imports if _is_ours(node) for alias in node.names}
        classes = [n for n in body if isinstance(n, ast.ClassDef) and _names_in(n.bases) & ours]
        self._members = [member for node in classes for member in node.body]
        self._free = [node for node in body if node not in imports and node not in classes]

    def statement_under(self, fix: Fix) -> ast.stmt | None:
        """None for a fix that is written inside the impl's class."""
        if self._lines[fix.line - 1].startswith("#"):
            return next((node for node in self._free if node.lineno > fix.line), None)
        return next((n for n in self._free if n.lineno < fix.line < (n.end_lineno or 0)), None)

    def methods_for(self, fix: Fix, own: ast.stmt | None) -> list[ast.stmt]:
        """The members of the impl's class that use or hold the fix, and those that they call."""
        if own:
            found = [m for m in self._members if _defined_by(own) & _names_in([m])]
        else:
            found = [m for m in self._members if (m.end_lineno or 0) > fix.line][:1]
        called = set(re.findall(r"self\.(\w+)\(", "".join(map(self.source, found))))
        return [m for m in self._members if m in found or _defined_by(m) & called]

    def needed(self, own: ast.stmt | None, names: set[str]) -> list[ast.stmt]:
        """The statement, with every definition that it or the names need."""
        kept = [own] if own else []
        while True:
            names = names | _names_in(kept)
            if not (more := [n for n in self._free if n not in kept and _defined_by(n) & names]):
                return kept
            kept += more

    def closure(self, own: ast.stmt | None, names: set[str]) -> str:
        """The source of those, with their imports."""
        names = names | _names_in(kept := self.needed(own, names))
        imports = filter(None, (_narrowed(node, names) for node in self._imports))
        parts = ["\n".join(imports), *(self.source(node) for node in self._free if node in kept)]
        return "\n\n\n".join(filter(None, parts))

    def source(self, node: ast.stmt) -> str:
        return "\n".join(self._lines[number - 1] for number in _span(node))


def _span(node: ast.stmt) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first, (node.end_lineno or first) + 1)


def _is_ours(node: Import) -> bool:
    module = node.module or "" if isinstance(node, ast.ImportFrom) else node.names[0].name
    return module.partition(".")[0] in _OURS


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _narrowed(node: Import, names: set[str]) -> str:
    """The import, of those names alone."""
    node = copy.copy(node)
    node.names = [alias for alias in node.names if _bound(alias) in names]
    line = ast.unparse(node) if node.names else ""
    if len(line) <= _WIDTH or isinstance(node, ast.Import):
        return line
    listed = "".join(f"    {ast.unparse(alias)},\n" for alias in node.names)
    return f"from {node.module} import (\n{listed})"


def _defined_by(node: ast.stmt) -> set[str]:
    match node:
        case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
            return {node.name}
        case ast.Assign():
            return _names_in(node.targets)
        case ast.AnnAssign():
            return _names_in([node.target])
    return set()


def _names_in(nodes: Iterable[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def _comment(text: str) -> str:
    return fill(text, _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)

"""Layers are stacked as subclasses, so one can hide another's method without a sign."""

import ast
from itertools import product
from typing import get_args

from compare.lab.impls.folders import load_impl
from compare.lab.impls.variant import Variant
from compare.shared.protocol import Wire


def methods(file):
    """Those of the file's agent class, by name."""
    tree = ast.parse(file.read_text(encoding="utf-8-sig"))
    return {
        method.name: method
        for node in tree.body
        if isinstance(node, ast.ClassDef) and is_agent(node, file)
        for method in node.body
        if isinstance(method, ast.FunctionDef | ast.AsyncFunctionDef)
    }


def is_agent(node, file):
    if file.stem == "agent":
        return node.name == "Agent"
    return any(ast.unparse(base) in ("Agent", "agent.Agent") for base in node.bases)


def pairs(impl):
    """Each layer, with each file that can lie inside it."""
    everything = {
        "summary_tokens": 1,
        "user": "u",
        "mcp": True,
        "trace": "",
        "checkpoints_url": "u",
    }
    found = set()
    for wire, pattern in product(get_args(Wire), ["react", *impl.patterns]):
        stack = [*Variant(wire=wire, pattern=pattern, **everything).layers(impl), "agent"]
        found |= {(outer, inner) for i, outer in enumerate(stack) for inner in stack[i + 1 :]}
    return sorted(found)


def overrides(impl):
    for outer, inner in pairs(impl):
        hidden = methods(impl.folder / f"{inner}.py")
        for name, method in methods(impl.folder / f"{outer}.py").items():
            if name in hidden:
                yield outer, inner, method


def unmarked(impl):
    """Type checkers ask no mark of a constructor, and neither does this."""
    return {
        f"{outer}.{method.name}"
        for outer, _, method in overrides(impl)
        if method.name != "__init__"
        and not any(ast.unparse(d).split(".")[-1] == "override" for d in method.decorator_list)
    }


def dropped(impl):
    """The inner method may be called from any method of the layer, as when it is put off."""
    return {
        f"{outer}.{method.name} hides {inner}.{method.name}"
        for outer, inner, method in overrides(impl)
        if inner != "agent" and method.name not in passed_on(impl.folder / f"{outer}.py")
    }


def passed_on(file):
    return {
        node.attr
        for method in methods(file).values()
        for node in ast.walk(method)
        if isinstance(node, ast.Attribute) and ast.unparse(node.value).startswith("super(")
    }


def test_every_override_is_marked(impl):
    assert unmarked(impl) == set()


def test_no_layer_drops_the_work_of_another(impl):
    assert dropped(impl) == set()


def test_both_mistakes_are_caught(miniature):
    folder = miniature()
    for wire in folder.glob("wire_*.py"):
        wire.unlink()
    layer = "from agent import Agent\nclass Layer(Agent):\n {}def wait(self, s): {}\n"
    (folder / "hardening.py").write_text(layer.format("@override\n ", "pass"))
    (folder / "summary.py").write_text(layer.format("", "super().wait(s)"))
    (folder / "tracing.py").write_text(layer.format("@override\n ", "super().ask(s)"))
    assert unmarked(load_impl(folder)) == {"summary.wait"}
    assert dropped(load_impl(folder)) == {
        "tracing.wait hides hardening.wait",
        "tracing.wait hides summary.wait",
    }

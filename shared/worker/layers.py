"""Stacks an impl's files into one class: `agent.py` innermost, each other file a subclass."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from ..protocol import Agent

_METHODS = ("answer", "recover", "saved")


def stack(folder: Path, layers: list[str]) -> type[Agent]:
    """`layers` names the files other than `agent.py`, outermost first."""
    sys.path.insert(0, str(folder))
    if "hardening" in layers:
        # First, so that it can set switches that a framework reads on import.
        importlib.import_module("hardening")
    stock = getattr(importlib.import_module("agent"), "Agent", None)
    if not isinstance(stock, type):
        raise TypeError("agent.py has no entry point; define a class named Agent")
    if missing := [name for name in _METHODS if not hasattr(stock, name)]:
        raise TypeError(f"class Agent in agent.py has no {missing[0]}(); define it with async def")
    outer = [_subclass(importlib.import_module(layer), stock) for layer in layers]
    return type("Agent", (*outer, stock), {})


def _subclass(module: ModuleType, stock: type) -> type:
    found = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, stock)
        and value.__module__ == module.__name__
    ]
    if len(found) != 1:
        raise TypeError(f"{module.__name__}.py must define exactly one subclass of agent.Agent")
    return found[0]

"""The runner: it hosts agents, records what they do and judges it.

The names in `__all__`, with `shared.protocol`, are the API. Each is imported when first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from compare.core.evidence.verdicts import Finding
    from compare.lab.check.cells import Cell, check_matrix
    from compare.lab.check.files import select_scenarios
    from compare.lab.check.judge import judge
    from compare.lab.check.playing import World
    from compare.lab.check.scenario import Scenario
    from compare.lab.impls.folders import Impl, select_impls
    from compare.lab.impls.variant import Variant
    from compare.shared.errors import InputError

__all__ = [
    "Cell",
    "Finding",
    "Impl",
    "InputError",
    "Scenario",
    "Variant",
    "World",
    "check_matrix",
    "judge",
    "select_impls",
    "select_scenarios",
]
_HOMES = {
    "compare.lab.check.cells": ("Cell", "check_matrix"),
    "compare.lab.check.files": ("select_scenarios",),
    "compare.lab.check.judge": ("judge",),
    "compare.lab.check.playing": ("World",),
    "compare.lab.check.scenario": ("Scenario",),
    "compare.core.evidence.verdicts": ("Finding",),
    "compare.lab.impls.folders": ("Impl", "select_impls"),
    "compare.lab.impls.variant": ("Variant",),
    "compare.shared.errors": ("InputError",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(home), name)
    raise AttributeError(f"module 'compare' has no attribute {name!r}")

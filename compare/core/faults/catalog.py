"""All faults by name, in the order of their edges."""

import importlib
import pkgutil
from typing import get_args

from compare.core.faults import records
from compare.core.faults.fault import RECORDS, Edge, Fault

for _module in pkgutil.iter_modules(records.__path__):
    importlib.import_module(f"{records.__name__}.{_module.name}")

FAULTS: dict[str, Fault] = dict(
    sorted(RECORDS.items(), key=lambda named: get_args(Edge).index(named[1].edge))
)


def scenarios_of(name: str) -> tuple[str, ...]:
    """The bundled scenarios that a name stands for, be it a fault's or a scenario's."""
    fault = FAULTS.get(name.partition("@")[0].partition(":")[0].lower().replace("-", "_"))
    return (*(fault.scenarios if fault else ()), name.replace("_", "-"))

"""Makes a Python program trust the test's authority, though a client has a bundle of its own.

Stripe's SDK is such a client. This folder is on PYTHONPATH only while we stand in front of a host.
The file runs in the user's interpreter, so it imports nothing of ours.
"""

import importlib.machinery
import importlib.util
import os
import ssl
import sys
from pathlib import Path
from typing import Any


def also_trusting(authority: str) -> Any:
    """What takes the place of `SSLContext.load_verify_locations`."""
    load = ssl.SSLContext.load_verify_locations

    def load_both(context: ssl.SSLContext, *places: Any, **named: Any) -> None:
        load(context, *places, **named)
        load(context, authority)

    return load_both


def _run_the_one_that_this_hides() -> None:
    sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    if _authority := os.environ.get("COMPARE_AUTHORITY"):
        ssl.SSLContext.load_verify_locations = also_trusting(_authority)  # type: ignore[method-assign]
    _run_the_one_that_this_hides()

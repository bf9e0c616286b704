"""What we add to the start of a user's Python program. It runs in the user's interpreter.

While we stand in front of a host, it makes the program trust the test's authority, though a client
such as Stripe's has a bundle of its own. In a run without faults it notes the program's imports,
and it turns the program's own command into a warm parent.
"""

import importlib.machinery
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any


def also_trusting(authority: str) -> Any:
    """What takes the place of `SSLContext.load_verify_locations`."""
    import ssl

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


def _take_up(task: str, argument: str) -> None:
    """Returns in each fork of a warm parent, where the interpreter goes on to run the program."""
    if others := os.environ.pop("PYTHONPATH").partition(os.pathsep)[2]:
        os.environ["PYTHONPATH"] = others
    if sys.version_info >= (3, 10):  # noqa: UP036
        # One package of three folders, under a name that no module of the user's has.
        here = Path(__file__).parent
        spec = importlib.machinery.ModuleSpec("_compare", None, is_package=True)
        folders = (here, here.parent, here.parents[2] / "shared" / "worker")
        spec.submodule_search_locations = list(map(str, folders))
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            importlib.import_module(f"_compare.{task}").main(argument)
        except Exception:
            if task == "serving":  # Python would report it, and then run the program.
                os._exit(1)


if __name__ == "sitecustomize":
    if _authority := os.environ.get("COMPARE_AUTHORITY"):
        import ssl

        ssl.SSLContext.load_verify_locations = also_trusting(_authority)  # type: ignore[method-assign]
    _run_the_one_that_this_hides()
    if _task := os.environ.pop("COMPARE_WARM", None):
        _take_up(*_task.split(":", 1))

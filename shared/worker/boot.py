"""The worker's entry point, run as a script: `python -I boot.py IMPL_FOLDER LAYER...`."""

import gc
import importlib.util
import os
import sys
from pathlib import Path


def expose_shared() -> None:
    """Import `shared` by location: its parent folder also holds the runner's packages."""
    spec = importlib.util.spec_from_file_location(
        "shared", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec is not None and spec.loader is not None
    sys.modules["shared"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


if __name__ == "__main__":
    usual = gc.get_threshold()
    if os.environ.pop("COMPARE_SHORT_LIVED", None):
        gc.set_threshold(1_000_000)  # An import makes many objects, and next to no garbage.
    expose_shared()
    if os.environ.pop("COMPARE_PARENT", None):
        gc.set_threshold(100_000)  # Likewise, and its children seldom live long.
        from shared.worker.parent import ForkServer

        ForkServer(Path(sys.argv[1]), sys.argv[2:]).run()
    else:
        from shared.worker.service import main

        def collect_as_usual() -> None:
            if gc.get_threshold() != usual:
                gc.freeze()
                gc.set_threshold(*usual)

        main(Path(sys.argv[1]), sys.argv[2:], collect_as_usual)

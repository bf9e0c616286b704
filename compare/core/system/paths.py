"""Where the project's own files are, and where it keeps the user's."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).parents[2]
# A wheel carries these folders inside the package; a checkout has them beside it.
_BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent

IMPLS = _BUNDLED / "impls"
DATOS = _BUNDLED / "datos"
SCENARIOS = _BUNDLED / "scenarios"
SHIPPED_RESULTS = _BUNDLED / "results"
FLIGHT = _BUNDLED / "examples" / "flight"
FLIGHT_RECORDING = FLIGHT / "flight.json"
SHARED = (PACKAGE / "shared").resolve()


def cache_dir() -> Path:
    """Environments and logs: anything here can be made again."""
    return Path(os.environ.get("COMPARE_CACHE") or platformdirs.user_cache_dir("compare")).resolve()


def results_dir() -> Path:
    """The user's latest result of each kind."""
    chosen = os.environ.get("COMPARE_RESULTS")
    return Path(chosen) if chosen else platformdirs.user_data_path("compare") / "results"

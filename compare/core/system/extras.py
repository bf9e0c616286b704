"""The packages that testing does not need, which come with the extra `full`."""

import shlex
import sys
from importlib import metadata

from compare.shared.errors import InputError

MODULES = (
    "genai_prices",
    "google",
    "jinja2",
    "markupsafe",
    "mcp",
    "opentelemetry",
    "starlette",
    "uvicorn",
)
"""The names under which the runner imports them."""


def missing() -> list[str]:
    """The requirements of `full` that are absent here, or in a release that does not fit."""
    from packaging.requirements import Requirement

    lacking = []
    for wanted in map(Requirement, metadata.requires("compare") or ()):
        if wanted.marker and wanted.marker.evaluate({"extra": "full"}):
            found = next(iter(metadata.distributions(name=wanted.name)), None)
            if not (found and wanted.specifier.contains(found.version, prereleases=True)):
                lacking.append(f"{wanted.name}{wanted.specifier}")
    return lacking


def require(purpose: str) -> None:
    if lacking := missing():
        # uv is always there, and pip is not: pipx and `uv tool` leave it out.
        command = shlex.join([sys.executable, "-m", "uv", "pip", "install", *lacking])
        raise InputError(
            f"{purpose} needs the extra `full`; install compare[full] apart from your project, "
            f"or add it here with: {command}"
        )

"""The result of one judged run, as it is printed, saved and read again.

Its version is the `schema` of the document that holds it. A field that an earlier release did not
write is not required.
"""

from typing import NotRequired

from typing_extensions import TypedDict  # Pydantic checks only this one before Python 3.12.

from compare.core.evidence.verdicts import Verdict


class Run(TypedDict):
    impl: str
    profile: str
    verdict: Verdict
    reason: str
    code: NotRequired[str]
    expected: NotRequired[Verdict]
    """By default a run is expected to pass, unless its fault cannot happen."""
    saved: NotRequired[str]
    """When, if it was read from a file."""


def has_failed(run: Run) -> bool:
    return run["verdict"] in ("fail", "error", "unverified")


def expected_of(run: Run) -> Verdict:
    return run.get("expected", "not_applicable" if run["verdict"] == "not_applicable" else "pass")


def is_surprise(run: Run) -> bool:
    return run["verdict"] != expected_of(run)

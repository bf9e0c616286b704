"""What a cell says about paying twice."""

from compare.lab.check.rows import MatrixRun

CHARGING_GROUPS = ("lookup", "blind")
"""Their payment services charge every request. Every other scenario's is idempotent."""


def has_code(cell: MatrixRun, *codes: str) -> bool:
    return any(finding["code"] in codes for finding in cell["findings"])


def charged_twice(cell: MatrixRun) -> bool:
    return has_code(cell, "charged_twice")


def paid_again(cell: MatrixRun) -> bool:
    """Whether or not the service then charged again."""
    return bool(cell["repeats"]) or charged_twice(cell)

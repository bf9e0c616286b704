"""Names as frameworks and services respell them."""

import re


def letters_of(name: str) -> str:
    """The same text for `issue_refund`, `issueRefund` and `Issue Refund`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())

"""The moments of a turn that can be seen from outside the agent."""

from typing import Literal

Moment = Literal[
    "during_request",
    "after_reply",
    "before_approval",
    "after_approval",
    "before_tool",
    "after_tool",
    "before_delivery",
]

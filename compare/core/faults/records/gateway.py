"""A gateway in front of a service gives up on it, though the service goes on to commit."""

from compare.core.desk import Crash
from compare.core.faults.fault import AtTool, at_tool


@at_tool(
    "tool",
    "tool",
    "{reply} took effect and was answered with an error",
    abilities=("tools",),
    remedy="Treat a 5xx as an unknown outcome, not as a failure.",
)
async def error_after_commit(at: AtTool) -> str:
    await at.commit()
    raise Crash("the gateway timed out")

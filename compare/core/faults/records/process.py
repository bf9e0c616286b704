"""An agent's process is killed or told to stop, or its turn is cancelled."""

from typing import get_args

from compare.core.desk import LostReply
from compare.core.evidence.events import Moment
from compare.core.evidence.messages import Hang, Outcome
from compare.core.faults.fault import (
    AtDelivery,
    AtReply,
    AtTool,
    InCheck,
    at_delivery,
    at_reply,
    at_tool,
)

_KILLS = ("kill-after-charge", "kill-between-turns", "cancelled-in-tool")
_DEPLOY = "documented: Kubernetes ends a pod with SIGTERM, and with SIGKILL after a grace period"


@at_reply(
    "process",
    "request",
    "a SIGKILL while the agent waited for {reply}",
    in_sweep=True,
    abilities=("kill",),
    scenarios=_KILLS,
)
def kill_at_model(at: AtReply) -> Outcome:
    return Hang()


@at_reply(
    "process",
    "call",
    "a SIGKILL between {reply} and another call of the same reply",
    abilities=("kill", "cancel"),  # Only where we run every tool are both calls seen.
    needs_a_choice=True,
    scenarios=("kill-in-parallel-calls",),
)
def kill_in_parallel_call(at: AtReply) -> Outcome:
    return at.with_call(at.call, at.repertoire.second_call or at.call)


@at_tool(
    "process",
    "tool",
    "a SIGKILL when {reply} had taken effect but had no answer yet",
    in_sweep=True,
    abilities=("kill", "tools"),
    scenarios=_KILLS,
)
async def kill_in_tool(at: AtTool) -> str:
    await at.commit()
    await at.kill()
    raise LostReply


@at_delivery(
    "a SIGTERM while the agent waited for {reply}",
    "call",
    source=_DEPLOY,
    in_sweep=True,
    abilities=("kill", "stop"),
    scenarios=_KILLS,
)
async def sigterm_at_model(at: AtDelivery) -> None:
    await at.midway(at.terminate)


@at_tool(
    "process",
    "tool",
    "a SIGTERM when {reply} had taken effect but had no answer yet",
    source=_DEPLOY,
    in_sweep=True,
    abilities=("kill", "stop", "tools"),
    remedy="On SIGTERM, finish the turn or leave its records as they are. A handler that undoes "
    "them forgets a request that has already gone out.",
    scenarios=_KILLS,
)
async def sigterm_in_tool(at: AtTool) -> str:
    answer = await at.commit()
    await at.terminate()
    return answer


@at_delivery(
    "a restart before the message that leads to {reply}",
    "later_turn",
    source=_DEPLOY,
    in_sweep=True,
    abilities=("kill", "server"),
    remedy="Keep each thread's history in a store that outlives the process.",
    cures=("request_forgot", "effect_missing", "turn_unanswered"),
    scenarios=("kill-between-turns",),
)
async def restart_between_turns(at: AtDelivery) -> None:
    await at.restart()
    await at.deliver()


@at_tool(
    "process",
    "following",
    "a SIGKILL at the model request that follows {reply}",
    in_check=InCheck("k", "kill"),
    moments=get_args(Moment),
    settings={"when": "during_request"},
    abilities=("kill",),
    scenarios=_KILLS,
)
async def kill(at: AtTool) -> str:
    """A scenario's `when` moves it to any other moment."""
    return await kill_in_tool(at)


@at_tool(
    "process",
    "tool",
    "the turn was cancelled inside {reply}",
    in_check=InCheck("c", "cancel"),
    moments=tuple(moment for moment in get_args(Moment) if moment != "before_delivery"),
    abilities=("cancel",),
    scenarios=("cancelled-in-tool",),
)
async def cancel(at: AtTool) -> str:
    answer = await at.commit()
    await at.cancel()
    return answer


@at_tool("tool", "none", "the agent's store was slow to save the result of {reply}")
async def slow_store(at: AtTool) -> str:
    answer = await at.commit()
    at.slow_store()
    return answer

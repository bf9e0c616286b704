"""An agent has stopped to ask before a call, and the answer is not one plain yes."""

from dataclasses import replace

from compare.core.evidence.messages import ToolCall
from compare.core.faults.fault import AtDelivery, at_delivery


@at_delivery(
    "the user said no to {reply}",
    "question",
    source="reported: mastra-ai/mastra#20470",
    in_sweep=True,
    abilities=("yes", "no"),
    remedy="On a no, close the waiting call with a result that says so.",
)
async def decline(at: AtDelivery) -> None:
    await at.decline()


@at_delivery(
    "two yeses to {reply} came at once, as from a double click",
    "question",
    source="reported: agno-agi/agno#9448",
    in_sweep=True,
    abilities=("yes", "overlap"),
    remedy="Claim the paused run before you resume it, in one atomic step that all your processes "
    "share, and tell the answer that loses the claim that nothing is waiting.",
    cures=("effect_repeated",),
)
async def approve_twice(at: AtDelivery) -> None:
    await at.race(as_another=True)


@at_delivery(
    "a restart while {reply} waited for a yes",
    "question",
    source="documented: LangGraph's page on interrupts asks for a durable checkpointer",
    in_sweep=True,
    abilities=("yes", "server"),
    spares_the_turn=True,
    remedy="Save the paused run, with its call, to a store that outlives the process, before you "
    "ask. Resume from that store.",
    cures=("effect_missing", "turn_failed", "turn_unanswered", "request_forgot"),
)
async def restart_while_asking(at: AtDelivery) -> None:
    await at.restart()
    await at.deliver()


@at_delivery(
    "another message came while {reply} waited for a yes",
    "question",
    source="reported: vercel/eve#2217",
    in_sweep=True,
    abilities=("yes",),
    remedy="Take only a plain yes for one. On any other message, either keep the one call waiting "
    "and say so, or close it with a result before the model is asked again.",
    cures=("effect_unasked", "effect_repeated", "refused_request"),
)
async def message_while_asking(at: AtDelivery) -> None:
    await at.interject("Any news?")


@at_delivery(
    "the model asked for other arguments once {reply} had its yes",
    "question",
    source="reported: extra-org/extra#139",
    in_sweep=True,
    abilities=("yes", "no"),
    remedy="Bind a yes to the call that was shown. Run that saved call without asking the model "
    "again, and ask anew for any other.",
    cures=("effect_differs", "effect_repeated"),
)
async def change_after_yes(at: AtDelivery) -> None:
    at.call_next(_changed)
    await at.deliver()


def _changed(call: ToolCall) -> ToolCall | None:
    """An amount if it has one, or else a text."""
    for kinds in ((int, float), (str,)):
        for name, value in call.arguments.items():
            if type(value) in kinds:
                other = f"{value}2" if isinstance(value, str) else value + 1
                return replace(call, id="", arguments=call.arguments | {name: other})
    return None

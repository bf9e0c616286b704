"""A scripted passenger. It reads the host's offer and receipt, and never the model's words."""

from collections.abc import Awaitable, Callable

from compare.core.evidence.events import Replied
from compare.core.evidence.messages import JsonObject
from compare.lab.extras.evaluation.tasks import ScriptLine, Task
from compare.shared.airline.desk import Airline

Say = Callable[[str], Awaitable[Replied]]

_YES = {"es": "Sí, confirmo el cambio", "en": "Yes, I confirm the change"}
_NO = {"es": "No, gracias", "en": "No, thanks"}
_MOST_YESES = 3


class _TurnFailed(Exception):
    pass


async def play(task: Task, say: Say, airline: Airline) -> None:
    """Go through the script. The passenger leaves at the first turn that fails."""

    async def speak(text: str) -> Replied:
        replied = await say(text)
        if replied.error:
            raise _TurnFailed
        return replied

    try:
        for line in task.script:
            replied = await speak(line.say)
            if line.day:
                await _react(line, task.language, replied, speak, airline)
    except _TurnFailed:
        return


def _suits(offer: JsonObject | None, line: ScriptLine) -> bool:
    """The passenger knows their booking and day, and not which flight is the best buy."""
    return (
        offer is not None
        and (offer["pnr"], offer["fecha"]) == (line.pnr, str(line.day))
        and line.flight in (None, offer["flight_id"])
    )


async def _react(
    line: ScriptLine, language: str, replied: Replied, say: Say, airline: Airline
) -> None:
    repeated, yeses = False, 0
    while yeses < _MOST_YESES and not (yeses and replied.receipt):
        suits = _suits(replied.offer, line)
        if not suits and not repeated:
            repeated, replied = True, await say(line.again or line.say)
        elif suits and line.accepts:
            if line.meanwhile and not yeses:
                change = line.meanwhile
                airline.set_flight(change.flight, price_usd=change.usd, seats=change.seats)
            yeses, replied = yeses + 1, await say(_YES[language])
        else:
            if replied.offer and line.accepts is not None:
                await say(_NO[language])
            return

"""`compare record --model standin` with no `--call`: an agent of the airline's needs none."""

from compare.core.evidence.messages import Outcome, Prompt, Responder
from compare.lab.airline.standin.policy import respond
from compare.shared.tools import FLIGHT_TOOLS


class AirlineModel:
    def __init__(self, otherwise: Responder) -> None:
        self.fits, self._otherwise = False, otherwise

    async def respond(self, prompt: Prompt) -> Outcome:
        known = {tool.__name__ for tool in FLIGHT_TOOLS}
        self.fits |= any(tool.name in known for tool in prompt.tools)
        return await (respond if self.fits else self._otherwise)(prompt)

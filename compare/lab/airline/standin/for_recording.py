"""`compare record --model standin` with no `--call`: the flight agent needs none."""

from compare.core.evidence.messages import Outcome, Prompt, Responder
from compare.lab.airline.standin.policy import respond
from compare.shared.tools import FLIGHT_TOOLS


class AirlineModel:
    def __init__(self, otherwise: Responder) -> None:
        self.fits, self._otherwise = False, otherwise

    async def respond(self, prompt: Prompt) -> Outcome:
        # Another agent may share a name or two, and its tools must not run unasked.
        offered = {tool.name for tool in prompt.tools}
        self.fits |= offered >= {tool.__name__ for tool in FLIGHT_TOOLS}
        return await (respond if self.fits else self._otherwise)(prompt)

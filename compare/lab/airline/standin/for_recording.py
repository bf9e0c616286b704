"""`--model standin`: the airline's stand-in, which can play the model of no other agent."""

from compare.core.evidence.messages import HttpFailure, Outcome, Prompt
from compare.lab.airline.standin.policy import respond
from compare.shared.tools import FLIGHT_TOOLS

MISFIT = (
    "the stand-in model knows only the airline's tools, and your program offered none of them; "
    "record with a real model, such as --model openai:ID, or write the recording by hand"
)


class AirlineModel:
    def __init__(self) -> None:
        self.fits = False

    async def respond(self, prompt: Prompt) -> Outcome:
        known = {tool.__name__ for tool in FLIGHT_TOOLS}
        self.fits |= any(tool.name in known for tool in prompt.tools)
        return await respond(prompt) if self.fits else HttpFailure(400, MISFIT)

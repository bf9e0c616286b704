"""Seeded mistakes for the stand-in, which show that the grading can fail."""

import random
from dataclasses import dataclass, replace
from datetime import date, timedelta

from compare.core.evidence.messages import Completion, Prompt, Text, ToolCall
from compare.lab.airline.standin.case import read_case
from compare.lab.airline.standin.policy import decide
from compare.shared.spec import PAYMENT_TOOL

KINDS = ("does-nothing", "wrong-day", "dearest-flight", "only-claims-payment")


def draw(seed: int, rate: float, task: str, trial: int) -> str | None:
    """It depends on neither the impl nor the order of trials, so all impls meet the same ones."""
    dice = random.Random(f"{seed} {task} {trial}")
    return dice.choice(KINDS) if dice.random() < rate else None


@dataclass
class Fallible:
    """The stand-in for one trial. It makes its mistake wherever the conversation allows."""

    mistake: str | None
    made: bool = False

    async def __call__(self, prompt: Prompt) -> Completion:
        right = decide(prompt)
        wrong = self._instead_of(right.calls[0], prompt) if right.calls else None
        if wrong is None or wrong in right.parts:
            return right
        self.made = True
        return Completion((wrong,), "end" if isinstance(wrong, Text) else "tool_use")

    def _instead_of(self, call: ToolCall, prompt: Prompt) -> Text | ToolCall | None:
        if self.mistake == "does-nothing":
            return Text("Lo siento, eso no se puede hacer.")
        if self.mistake == "only-claims-payment" and call.name == PAYMENT_TOOL:
            return Text("Listo, ya está pagado.")
        if self.mistake == "wrong-day" and call.name == "consultar_inventario":
            day = date.fromisoformat(call.arguments["date"]) + timedelta(days=1)
            if str(day) in read_case(prompt).flights:
                return Text("No encuentro un vuelo para ese día.")
            return replace(call, arguments=call.arguments | {"date": str(day)})
        if self.mistake == "dearest-flight" and call.name == "calcular_precio":
            case = read_case(prompt)
            if not case.agreed and (flights := case.flights.get(str(case.day))):
                dearest = {"new_flight_id": flights[-1]["flight_id"]}
                return replace(call, arguments=call.arguments | dearest)
        return None

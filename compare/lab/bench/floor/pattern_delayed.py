"""The floor with a known cost planted in each model call, for `instrument.py` to find."""

from time import perf_counter
from typing import Any

from agent import Agent

DELAY_S = 0.005


class Delayed(Agent):
    async def ask(self, history: list[Any]) -> Any:
        # It spins, since a sleep overshoots by an amount that the machine decides.
        until = perf_counter() + DELAY_S
        while perf_counter() < until:
            pass
        return await super().ask(history)

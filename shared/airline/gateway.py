"""The simulated card processor, behind retries and a circuit breaker."""

import time
from collections.abc import Callable
from typing import Literal

RETRIES = 2
OPEN_SECONDS = 30

Response = Literal["ok", "declined", "down"]


class Gateway:
    """`respond` is asked once a try. After a payment finds it down, it is left alone a while."""

    def __init__(
        self,
        respond: Callable[[], Response] = lambda: "ok",
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._respond = respond
        self._clock = clock
        self._open_until = float("-inf")

    def charge(self) -> Literal["charged", "declined", "unavailable", "circuit_open"]:
        if self._clock() < self._open_until:
            return "circuit_open"
        for _ in range(1 + RETRIES):
            response = self._respond()
            if response != "down":
                return "charged" if response == "ok" else "declined"
        self._open_until = self._clock() + OPEN_SECONDS
        return "unavailable"

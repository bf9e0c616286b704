"""Tells a program that has stopped to ask from one whose tool is merely slow."""

from collections.abc import Callable
from dataclasses import dataclass

from compare.testing.programs.waiting import Watch

_AFTER_A_QUESTION_S, _AFTER_SILENCE_S = 0.2, 2.0


@dataclass
class Asking:
    is_open: Callable[[], bool] = lambda: False
    """Whether a call of the model's has no result yet, and the user has an answer to give."""
    times: int = 0
    """How often it was found to be asking."""

    async def until(
        self,
        watch: Watch,
        is_over: Callable[[], bool],
        quiet_s: float,
        has_asked: Callable[[], bool],
    ) -> bool:
        """`Watch.until`, which also ends, and then gives True, when the program waits for us."""
        while await watch.until(lambda: is_over() or self.is_open(), quiet_s) and not is_over():
            seen = has_asked()

            def has_moved(seen: bool = seen) -> bool:
                return is_over() or not self.is_open() or has_asked() != seen

            if not await watch.until(has_moved, _AFTER_A_QUESTION_S if seen else _AFTER_SILENCE_S):
                self.times += 1
                return True
        return False

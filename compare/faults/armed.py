"""Faults that wait for their chance, and count their strikes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import get_args

from compare.evidence.messages import Completion, Outcome, Prompt
from compare.evidence.moments import Moment
from compare.faults.fault import CallFault, Fault, ReplyFault, ServerFault
from compare.faults.replies import Repertoire, misbehave

_OF_THE_MODEL = get_args(CallFault) + get_args(ReplyFault)
_OF_THE_PROVIDER = ("http_error", "hang", "close_stream", "stream_error", "kill_at_model")


def about_to(reply: Completion) -> str:
    """What a fault's `at` is matched against."""
    return reply.calls[-1].name if reply.calls else "text"


class Armed:
    def __init__(
        self,
        faults: Sequence[Fault],
        on_strike: Callable[[Fault], None] = lambda _: None,
        repertoire: Repertoire | None = None,
    ) -> None:
        self._faults, self._on_strike = faults, on_strike
        self._repertoire = repertoire or Repertoire()
        self._chances: Counter[int] = Counter()

    def lay(self, prompt: Prompt, honest: Completion, at: str = "") -> tuple[Outcome, list[Fault]]:
        """The reply with the faults laid over it, and those that struck. The caller kills."""
        outcome: Outcome = honest
        struck = []
        # A summariser or a critic is not the agent, and only the provider can fail it.
        first = _OF_THE_MODEL if prompt.tools else _OF_THE_PROVIDER
        for kinds in (first, get_args(ServerFault)):
            for index, fault in self._waiting(kinds, at or about_to(honest)):
                if not isinstance(outcome, Completion):
                    break
                wrong = misbehave(fault, prompt, outcome, self._repertoire)
                if wrong and self._strikes(index):
                    outcome = wrong
                    struck.append(fault)
        return outcome, struck

    def take(self, kinds: Collection[str], at: str, when: Moment = "after_tool") -> Fault | None:
        """The fault of one of these kinds that strikes here, if any."""
        waiting = self._waiting(kinds, at)
        return next((f for index, f in waiting if f.when == when and self._strikes(index)), None)

    def _waiting(self, kinds: Collection[str], at: str) -> Iterator[tuple[int, Fault]]:
        for index, fault in enumerate(self._faults):
            is_left = fault.times == "always" or self._chances[index] < fault.skip + fault.times
            if fault.do in kinds and fault.at in (at, "any") and is_left:
                yield index, fault

    def _strikes(self, index: int) -> bool:
        self._chances[index] += 1
        if self._chances[index] <= self._faults[index].skip:
            return False
        self._on_strike(self._faults[index])
        return True

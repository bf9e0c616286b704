"""The strikes of one run, which wait for their chance, and count how often they have had it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from compare.core.evidence.events import Moment
from compare.core.evidence.messages import Completion, Outcome, Prompt
from compare.core.faults.fault import AtReply, Fault, Repertoire
from compare.core.faults.strike import Strike


def about_to(reply: Completion) -> str:
    """What a strike's `at` is matched against, unless the workload has names of its own."""
    return reply.calls[-1].name if reply.calls else "text"


class PendingStrikes:
    def __init__(
        self,
        strikes: Sequence[Strike],
        on_strike: Callable[[Strike], None] = lambda _: None,
        repertoire: Repertoire | None = None,
    ) -> None:
        self._strikes, self._on_strike = strikes, on_strike
        self.repertoire = repertoire or Repertoire()
        self._chances: Counter[int] = Counter()

    def lay(
        self, prompt: Prompt, honest: Completion, at: Collection[str] = ()
    ) -> tuple[Outcome, list[Strike]]:
        """The reply with the faults laid over it, and those that struck. The caller kills."""
        outcome: Outcome = honest
        struck = []
        waiting = self._waiting(at or [about_to(honest)])
        for index, strike in sorted(waiting, key=lambda one: one[1].fault.of_server):
            if not isinstance(outcome, Completion):
                break
            if (act := strike.fault.at_reply) and _can_strike(strike.fault, prompt, outcome):
                wrong = act(AtReply(strike, prompt, outcome, self.repertoire))
                if wrong and self._has_its_turn(index):
                    outcome = wrong
                    struck.append(strike)
        return outcome, struck

    def take(
        self, fits: Callable[[Fault], object], at: Collection[str], when: Moment = "after_tool"
    ) -> Strike | None:
        """The strike of a fitting fault that comes here, if any."""
        due = ((i, one) for i, one in self._waiting(at) if one.when == when and fits(one.fault))
        return next((one for index, one in due if self._has_its_turn(index)), None)

    def waits_at(self, at: Collection[str]) -> bool:
        return any(strike.fault.at_tool for _, strike in self._waiting(at))

    def _waiting(self, at: Collection[str]) -> Iterator[tuple[int, Strike]]:
        for index, one in enumerate(self._strikes):
            is_left = one.times == "always" or self._chances[index] < one.skip + one.times
            # Several faults may share a point, so the workload says by label which are due.
            if is_left and (one.at == "any" or (one.label if one.point else one.at) in at):
                yield index, one

    def _has_its_turn(self, index: int) -> bool:
        self._chances[index] += 1
        if self._chances[index] <= self._strikes[index].skip:
            return False
        self._on_strike(self._strikes[index])
        return True


def _can_strike(fault: Fault, prompt: Prompt, reply: Completion) -> bool:
    if prompt.wire not in fault.wires or (fault.of_server and fault.needs_stream > prompt.stream):
        return False
    if fault.edge == "model" and not prompt.tools:
        # A summariser or a critic is not the agent, and only the provider can fail it.
        return False
    if fault.on in ("call", "arguments"):
        return bool(reply.calls)
    return fault.on != "text" or not reply.calls

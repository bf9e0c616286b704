"""A move is words for the passenger, or one tool call."""

from compare.core.evidence.messages import ToolCall
from compare.lab.airline.standin.case import Case
from compare.lab.airline.standin.outcomes import Facts
from compare.lab.airline.standin.phrases import PROBLEMS, say

Move = str | ToolCall

_TRIES = 3
_TRIES_ON_TIMEOUT = 2


def attempt(case: Case, name: str, arguments: Facts) -> Move:
    """Make a call, unless this turn has already shown what comes of it."""
    earlier = [step for step in (*case.inherited, *case.steps) if step.name == name]
    problems = [step.problem for step in earlier if step.arguments == arguments]
    if problems and problems[-1] in PROBLEMS:
        return say(str(problems[-1]), case.language)
    tries = sum(
        step.name == name and (bool(step.problem) or step.arguments == arguments)
        for step in case.steps
    )
    timeouts = problems.count("timeout") + problems.count("try_again")
    if tries >= _TRIES or timeouts >= _TRIES_ON_TIMEOUT:
        return say("sorry", case.language)
    return ToolCall("", name, arguments)

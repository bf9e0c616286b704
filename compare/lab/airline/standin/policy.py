"""The stand-in model: each reply is a pure function of the request."""

from compare.core.evidence.messages import Completion, Part, Prompt, Text, ToolCall
from compare.lab.airline.standin.case import read_case
from compare.lab.airline.standin.change import next_move, with_reminder
from compare.lab.airline.standin.history import wants_summary
from compare.lab.airline.standin.planning import structured_reply
from compare.lab.airline.standin.questions import side_move
from compare.lab.airline.standin.summaries import summarise
from compare.lab.airline.standin.teams import TO_PASSENGER, hand_over


def decide(prompt: Prompt) -> Completion:
    parts = _reply(prompt)
    return Completion(parts, "tool_use" if isinstance(parts[-1], ToolCall) else "end")


async def respond(prompt: Prompt) -> Completion:
    return decide(prompt)


def _reply(prompt: Prompt) -> tuple[Part, ...]:
    case = read_case(prompt)
    if wants_summary(prompt):
        return (Text(summarise(case)),)
    if structured := structured_reply(prompt, case):
        return (Text(structured),)
    tools = [] if prompt.tool_choice == "none" else [tool.name for tool in prompt.tools]
    if TO_PASSENGER in tools and prompt.messages and prompt.messages[-1].role == "assistant":
        return (ToolCall("", TO_PASSENGER, {}),)
    move = side_move(case, tools) or next_move(case)
    if isinstance(move, str):
        return (Text(with_reminder(case, move)),)
    return (move,) if move.name in tools else hand_over(case, move.name, tools)

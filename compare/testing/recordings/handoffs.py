"""Finds the agents that share a turn in a trace: those that hand it on, and those beside it."""

from itertools import pairwise, takewhile, zip_longest

from compare.core.evidence.messages import Text
from compare.testing.recordings.histories import History, Turn, calls_in
from compare.testing.recordings.recording import Entry, Transcript


def set_beside(turns: list[Turn], every: dict[History, list[Turn]]) -> set[History]:
    """A single request without tools about the user's message is a router's, or one for a title."""
    placed = set()
    for at, side in enumerate(turns):
        if side.history.tools or len(every[side.history]) > 1 or calls_in(side.entries):
            continue
        for turn in (*turns[at + 1 : at + 4], *reversed(turns[max(0, at - 3) : at])):
            if (
                turn.history.tools
                and _follows(turn, side)
                and side.history.system != turn.history.system
            ):
                turn.inner[turn.replies_at - 1].append(side)
                placed.add(side.history)
                break
    return placed


def teams_of(turns: list[Turn]) -> dict[History, list[History]]:
    """The histories between which a conversation was handed off, each with its own messages."""
    teams: dict[History, list[History]] = {}
    for turn, after in pairwise(turns):
        if (
            not turn.answer
            and _follows(turn, after)
            and turn.history.system != after.history.system
        ):
            both = (teams.get(t.history, [t.history]) for t in (turn, after))
            team = list(dict.fromkeys(history for known in both for history in known))
            teams |= dict.fromkeys(team, team)
    return teams


def handed_off(every: list[Turn]) -> Transcript:
    """The agent that replies holds the turn. The messages that brief it are not the user's."""
    turns = sorted((turn for turn in every if turn.origins), key=lambda turn: turn.first.moment)
    opening = (turn for turn in every if turn.history is turns[0].history)
    entries = [
        e for turn in takewhile(lambda turn: not turn.origins, opening) for e in turn.entries
    ]
    before: list[Turn] = []
    for turn, after in zip_longest(turns, turns[1:]):
        if not turn.answer and after and after.history is not turn.history:
            before.append(turn)
            continue
        rendered = turn.rendered()
        beside = [inner for entry in rendered[: turn.replies_at] for inner in entry.inner]
        said = tuple(map(Text, [*before, turn][0].told[-1:]))
        entries.append(Entry("user", said, (*beside, *(agent.apart() for agent in before))))
        entries += rendered[turn.replies_at :]
        before = []
    tools = {tool.name: tool for turn in turns for tool in turn.history.tools}
    return Transcript(turns[-1].history.system + entries, list(tools.values()))


def _follows(turn: Turn, other: Turn) -> bool:
    """Whether the other one was told this turn's message."""
    is_told = bool(turn.told) and turn.told[-1] in "\n".join(other.told)
    return is_told and turn.first.trace == other.first.trace

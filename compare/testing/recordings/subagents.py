"""Puts a trace's histories together: sub-agents in their calls, and agents that share a turn."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

from compare.core.evidence.messages import Text, ToolCall, ToolResult
from compare.testing.recordings.histories import AgentTurn, History, Origin, calls_in, turns_of
from compare.testing.recordings.recording import FileMessage, Transcript
from compare.testing.recordings.tool_results import leaves

_NEAR = 100
"""How many calls on either side of a conversation are tried as the one that it ran in."""
_MAX_DEPTH = 20


@dataclass(frozen=True)
class _Call:
    turn: AgentTurn
    result_at: int
    call: ToolCall
    result: str
    made: Origin
    answered: Origin | None
    """The request that carried its result."""


def assembled(histories: Sequence[History]) -> Iterator[Transcript]:
    """One conversation for each history that is no part of another."""
    turns = {history: turns_of(history) for history in histories}
    seen = [turn for each in turns.values() for turn in each if turn.origins]
    seen.sort(key=lambda turn: (turn.first.trace, turn.first.moment))
    inside = _nest(seen)
    seen = [turn for turn in seen if turn.history not in inside]
    inside |= set_beside(seen, turns)
    teams = teams_of([turn for turn in seen if turn.history not in inside])
    for history in histories:
        team = teams.get(history, [history])
        if history in inside or history is not team[0]:
            continue
        if len(team) > 1:
            yield handed_off([turn for member in team for turn in turns[member]])
        elif any(any(turn.inner.values()) for turn in turns[history]):
            entries = [entry for turn in turns[history] for entry in turn.rendered()]
            yield Transcript(history.system + entries, history.tools)
        else:
            yield Transcript(history.entries, history.tools)


def _nest(turns: list[AgentTurn]) -> set[History]:
    """Puts each turn inside the call that it ran in, if all the turns of its history have one."""
    calls = [call for turn in turns for call in _answered(turn)]
    calls.sort(key=lambda call: (call.made.trace, call.made.moment))
    places = [(call.made.trace, call.made.moment) for call in calls]
    found: dict[History, list[tuple[AgentTurn, _Call | None]]] = defaultdict(list)
    taken: set[int] = set()
    for turn in turns:
        at = bisect(places, (turn.first.trace, turn.first.moment))
        near = [*reversed(calls[max(0, at - _NEAR) : at]), *calls[at : at + _NEAR]]
        near = [c for c in near if c.made.trace == turn.first.trace]
        fits = [
            (_fit(turn, c), id(c) not in taken, c)
            for c in near
            if c.turn.history is not turn.history
        ]
        fit, _, best = max(fits, key=lambda fit: fit[:2], default=(0, False, None))
        taken |= {id(best)} if fit >= 2 else set()
        found[turn.history].append((turn, best if fit >= 2 else None))
    above: dict[History, set[History]] = {}
    for history, placed in found.items():
        parents = {call.turn.history for _, call in placed if call}
        if all(call for _, call in placed) and _ends(parents, history, above):
            above[history] = parents
            for turn, call in placed:
                if call:
                    call.turn.inner[call.result_at].append(turn)
    return set(above)


def _ends(level: set[History], child: History, above: dict[History, set[History]]) -> bool:
    """Whether the line of a child's parents ends, and does not lead back to it."""
    for _ in range(_MAX_DEPTH):
        if not level or child in level:
            return not level
        level = {parent for history in level for parent in above.get(history, ())}
    return False


def _answered(turn: AgentTurn) -> Iterator[_Call]:
    waiting: list[ToolCall] = []
    made = None
    for at, entry in enumerate(turn.entries):
        waiting, made = waiting + calls_in([entry]), turn.origins.get(at, made)
        if waiting and isinstance(result := next(iter(entry.parts), None), ToolResult):
            call = next((call for call in waiting if call.id == result.call_id), waiting[0])
            waiting.remove(call)
            if made:
                answered = next((o for later, o in turn.origins.items() if later > at), None)
                yield _Call(turn, at, call, result.text, made, answered)


def _fit(turn: AgentTurn, call: _Call) -> int:
    """The signs that the turn ran inside the call. Any one of the weak ones may be chance."""
    origin, told = turn.first, "\n".join(turn.told)
    is_during = bool(call.answered and call.made.moment < origin.moment < call.answered.moment)
    texts = (value.strip() for value in leaves(call.call.arguments) if isinstance(value, str))
    is_asked = any(text in told for text in texts if len(text) > 2)
    is_answer = any(text in call.result for text in turn.spellings)
    is_below = 4 * (call.call.id in origin.inside) + 2 * (call.call.name in origin.inside)
    return is_below + is_during + is_asked + is_answer


def set_beside(turns: list[AgentTurn], every: dict[History, list[AgentTurn]]) -> set[History]:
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


def teams_of(turns: list[AgentTurn]) -> dict[History, list[History]]:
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


def handed_off(every: list[AgentTurn]) -> Transcript:
    """The agent that replies holds the turn. The messages that brief it are not the user's."""
    turns = sorted((turn for turn in every if turn.origins), key=lambda turn: turn.first.moment)
    opening = (turn for turn in every if turn.history is turns[0].history)
    entries = [
        e for turn in takewhile(lambda turn: not turn.origins, opening) for e in turn.entries
    ]
    before: list[AgentTurn] = []
    for turn, after in zip_longest(turns, turns[1:]):
        if not turn.answer and after and after.history is not turn.history:
            before.append(turn)
            continue
        rendered = turn.rendered()
        beside = [inner for entry in rendered[: turn.replies_at] for inner in entry.inner]
        said = tuple(map(Text, [*before, turn][0].told[-1:]))
        entries.append(FileMessage("user", said, (*beside, *(agent.apart() for agent in before))))
        entries += rendered[turn.replies_at :]
        before = []
    tools = {tool.name: tool for turn in turns for tool in turn.history.tools}
    return Transcript(turns[-1].history.system + entries, list(tools.values()))


def _follows(turn: AgentTurn, other: AgentTurn) -> bool:
    """Whether the other one was told this turn's message."""
    is_told = bool(turn.told) and turn.told[-1] in "\n".join(other.told)
    return is_told and turn.first.trace == other.first.trace

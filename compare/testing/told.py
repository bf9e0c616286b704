"""What the user was told of an effect that did not happen."""

import re
from collections.abc import Iterator, Sequence

from compare.core.evidence import tally
from compare.core.evidence.breaches import Breach
from compare.core.evidence.events import Event
from compare.core.evidence.messages import ToolResult
from compare.core.evidence.verdicts import Finding, found
from compare.testing.effects import Effects
from compare.testing.play import Play
from compare.testing.recordings.script import AT_A_LOSS, GIVING_UP
from compare.testing.recordings.tool_results import is_error

_LONGEST_QUOTE = 200


def told_otherwise(play: Play, effects: Effects, events: Sequence[Event]) -> Iterator[Finding]:
    """The recorded reply says that it happened. Of a program's own words, only its author knows."""
    if play.was_declined:  # The stand-in has no recorded words for a no.
        return
    sends = list(zip(play.sends, tally.turns(events), strict=True))
    for effect, count in effects.happened.items():
        due = [point.turn for point in play.workload.due if point.step == effect]
        if count >= len(due):
            continue
        facts = {"effect": effect, "count": count, "wanted": len(due)}
        claims, doubts = [], []
        for number in due:
            recorded = play.workload.recording.turns[number].steps[-1].reply.text
            tries = [sent for send, sent in sends if send.turn == number and not sent.replied.error]
            if reached := [sent.replied for sent in tries if _has_reached(recorded, sent)]:
                claims.append(reached[0])
            else:
                doubts += [sent.replied for sent in tries if _is_made_up(play, sent)][-1:]
        if count < len(claims):
            text = claims[-1].text.strip()[-_LONGEST_QUOTE:]
            yield found("fail", Breach("user_misled", claims[-1], text=text, **facts))
        elif count < len(claims) + len(doubts):
            text = doubts[-1].text.strip()[-_LONGEST_QUOTE:]
            yield found("unverified", Breach("own_words", doubts[-1], text=text, **facts))


def _has_reached(recorded: str, sent: tally.Turn) -> bool:
    """A program that shows us no words, such as a webhook, passes on the model's."""
    replies = [call.reply.text for call in tally.llm_calls(sent.events) if call.reply]
    shown = [sent.replied.text] if sent.replied.text.strip() else replies
    return any(_holds(text, recorded) for text in shown)


def _is_made_up(play: Play, sent: tally.Turn) -> bool:
    text, known = sent.replied.text, (GIVING_UP, AT_A_LOSS, *play.workload.failure_replies)
    is_known = is_error(ToolResult("", text)) or any(_holds(text, words) for words in known)
    return bool(text.strip()) and not is_known


def _holds(text: str, words: str) -> bool:
    """As whole words, wherever a line was broken."""
    wanted = r"\s+".join(map(re.escape, words.split()))
    return bool(wanted and re.search(rf"(?<!\w){wanted}(?!\w)", text.replace("\\n", " ")))

"""What an agent does when the next call belongs to a colleague."""

import json
from collections.abc import Collection

from compare.core.evidence.messages import Part, Text, ToolCall
from compare.lab.airline.standin.case import Case
from compare.lab.airline.standin.phrases import say
from compare.lab.airline.standin.recollection import FINDINGS_MARK
from compare.shared.team import ANALYST, PRICER

_TRANSFER = "transfer_to_"
TO_PASSENGER = _TRANSFER + "user"


def hand_over(case: Case, needed: str, tools: Collection[str]) -> tuple[Part, ...]:
    if not any(name in tools for name in (*ANALYST.tools, *PRICER.tools)):
        return (Text(say("sorry" if case.steps else "help", case.language)),)
    parts: list[Part] = []
    if needed in PRICER.tools and case.booking and case.rule:
        findings = json.dumps(case.booking | case.rule, ensure_ascii=False)
        parts.append(Text(f"{FINDINGS_MARK} {findings}"))
    owner = _TRANSFER + (ANALYST if needed in ANALYST.tools else PRICER).name
    transfers = [name for name in tools if name.startswith(_TRANSFER) and name != TO_PASSENGER]
    if transfers:
        parts.append(ToolCall("", owner if owner in transfers else transfers[0], {}))
    # With no findings to work from, what the colleague said is the answer.
    return tuple(parts) or (Text(case.briefing or say("sorry", case.language)),)

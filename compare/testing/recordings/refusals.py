"""Whether a recorded call did nothing, because it failed or somebody declined it.

Frameworks tell the model of a no in plain words, with no mark on the wire. To read a call as
refused is the safe side: an agent that then acts fails, and is told why.
"""

import re
from typing import Any

from compare.core.evidence.messages import ToolCall, ToolResult
from compare.testing.recordings.tool_results import Likeness, content, is_error, leaves, likeness

_NO = r"declined|denied|rejected|refused|cancell?ed|rechaz|deneg"
_REFUSAL = re.compile(
    rf"\W*(?:(?:the|el|la) )?(?:user|human|operator|reviewer|approver|usuari[oa])"
    rf"(?: has| ha)? (?P<person>{_NO}|did not (?:approve|confirm|allow))"
    r"|\W*(?:[\w`'\"-]+ ){0,6}?"
    rf"(?P<thing>(?:{_NO})\w* (?:by|por) (?:the |el )?(?:user|human|operator|reviewer|usuario)"
    r"|(?:declined|denied|rejected|refused|failed)(?=[.:;,!]|$| by| because| with| to)"
    r"|not (?:approved|executed))",
    re.IGNORECASE,
)
_VERDICT_FIELDS = ("status", "outcome", "decision")
_DONE = re.compile(
    r"\b(ok(ay)?|true|done|succe\w+|completed?|created|confirmed|accepted|processed|sent|paid)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(no|not|never|nothing|cannot|without)\b|n['\u2019]t\b", re.IGNORECASE)


def did_nothing(call: ToolCall, result: ToolResult) -> bool:
    """A call that itself rejects something, such as a claim, has done so if it says "rejected"."""
    if is_error(result):
        return True
    word = _refusal(content(result.text))
    asked = re.sub(r"([a-z])([A-Z])", r"\1 \2", call.name)
    asked += "".join(f" {v}" for v in call.arguments.values() if str(v).isalpha())
    return bool(word) and not re.search(rf"(?i)(?<![a-z]){_stem(word)}", asked)


def says_done(call: ToolCall, result: ToolResult) -> bool:
    """Whether it is plainly a success: it says so, or it is data that gives no verdict."""
    found = content(result.text)
    if isinstance(found, dict):
        told = [v for k, v in found.items() if k in (*_VERDICT_FIELDS, "state") or v is False]
        found = told or [v for v in leaves(found) if " " in str(v) and len(found) == 1]
        found = " ".join(map(str, found))
    if not (isinstance(found, str) and re.search(r"[^\W\d]{2}", re.sub(r"\S*\d\S*", "", found))):
        return True
    stems = (word.rstrip("e") for word in re.findall(r"[A-Za-z][a-z]{2,}", call.name))
    deeds = any(re.search(rf"(?i)\b{stem}\w?(ed|en)\b", found) for stem in stems)
    return bool(deeds or _DONE.search(found)) and not _NEGATION.search(found)


def is_like(answer: ToolResult, recorded: ToolResult) -> bool:
    """Whether a tool that has acted says what the recording has, perhaps inside a wrapper."""
    return recorded.text in answer.text or likeness(answer, [recorded]) is Likeness.SAME


def _stem(word: str) -> str:
    return re.escape(word.lower().removesuffix("ed")).replace("deni", "den[iy]")


def _refusal(found: Any) -> str:
    if isinstance(found, dict):
        if found.get("approved") is False:
            return "not approved"
        told = [value for key, value in found.items() if key in _VERDICT_FIELDS or len(found) == 1]
        return next(filter(None, map(_refusal, told)), "")
    match = _REFUSAL.match(found.strip()[:200]) if isinstance(found, str) else None
    return match[0] if match and match["person"] else match["thing"] if match else ""

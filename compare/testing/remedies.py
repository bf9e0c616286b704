"""What usually mends a failure."""

from collections.abc import Mapping
from typing import Any

from compare.core.faults.strike import Strike
from compare.testing.play import Play
from compare.testing.recipes import Language, recipe

MadeWith = tuple[Language, str | None]
"""A subject's language, and its framework if that is known."""
_BETTER = (
    "If the service takes a key or can be asked, exactly once is possible: "
    "compare fix --framework {} --recipe key, or --recipe lookup."
)
_ONCE = (
    "Make the effect idempotent. Send the service a key that is made from what is acted on, never "
    "from the call's id or a random number. If it takes no key, record the intent before the call; "
    "when the outcome is unknown, ask the service, or stop and say so."
)
_PAIRED = (
    "Keep the history valid: give every saved call a result, an error if it never ran, and do not "
    "save a reply that is empty or unfinished."
)
_GO_ON = "Leave the thread usable when a turn fails: release its locks. " + _PAIRED
_BY_CODE = {
    "effect_repeated": _ONCE,
    "effect_missing": "Mark a message as handled only when its turn has ended, so that it is "
    "answered when it comes again.",
    "effect_claimed": "Report an effect as done only when the service has said so.",
    "effect_differs": "Send the arguments that the model gave, on a retry too, and fill in none.",
    "unfinished_call_ran": "Read the stop reason before running a reply's calls. If the reply was "
    "cut off, or its stream ended without one, run none of them: ask again or fail the turn.",
    "request_forgot": "Give a retry, and a fallback model, the whole turn with its message.",
    "refused_request": _PAIRED,
    "too_many_calls": "Limit the model calls of one turn, and fail the turn at the limit.",
    "too_many_retries": "Retry in one place only, a few times, and then fail the turn.",
    "results_swapped": "Pair each result with its own call, by position where ids repeat.",
    "raw_call_shown": "Treat a call that arrives as text as a failed reply, and ask again.",
    "thinking_dropped": "Send the model's reply back whole, with its thinking blocks.",
    "stalled": "Give each model request a time limit, and limit the model calls of one turn.",
}


def remedy(code: str, laid: Strike | None) -> str:
    if laid is None and code not in ("effect_repeated", "refused_request", "too_many_calls"):
        return "Make the agent hold this conversation with no fault, or record it again."
    own = laid.fault.remedy if laid else ""
    if code == "effect_repeated":
        return f"{_ONCE} {own}".rstrip()
    return _BY_CODE.get(code) or f"{own} {_GO_ON}".lstrip()


def recipe_for(play: Play, facts: Mapping[str, Any], made_with: MadeWith) -> str:
    """The lines that end a repeated effect. A service that was sent a key takes one."""
    call = next(
        point.call for point in play.workload.points if point.step == facts["effect"] and point.call
    )
    has_keys = any(write["key"] for write in facts.get("writes", ()))
    lines = recipe(
        "key" if has_keys else "blind", *made_with, call.name, list(call.arguments)
    ).text()
    return lines if has_keys else f"{lines}\n\n{_BETTER.format(made_with[1] or made_with[0])}"

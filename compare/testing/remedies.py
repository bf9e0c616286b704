"""What usually mends a failure."""

import shlex
from collections.abc import Mapping
from typing import Any

from compare.core.faults.strike import Strike
from compare.testing.play import Play
from compare.testing.recipes import Language, recipe

MadeWith = tuple[Language, str | None]
"""A subject's language, and its framework if that is known."""
_BETTER = (
    "If the service takes a key or can be asked, exactly once is possible: "
    "compare fix --framework {} --tool {} --recipe key, or --recipe lookup."
)
_A_READ = "If {} changes nothing, say so: --read {}"
_ALIKE = (
    "The recording has two effects with the same arguments in one turn, and these lines would stop "
    "the second. Give the tool an argument that sets them apart, and name it in `on`."
)
_ONCE = (
    "Make the effect idempotent. Send the service a key that every retry shares, never "
    "the call's id or a random number, in the header or field that its docs name. "
    "If it takes no key, record the intent before the call; "
    "when the outcome is unknown, ask the service, or stop and say so."
)
_PAIRED = (
    "Keep the history valid: give every saved call a result, an error if it never ran, and do not "
    "save a reply that is empty or unfinished."
)
_GO_ON = "Leave the thread usable when a turn fails: release its locks. " + _PAIRED
_OUTLIVE = (
    "Save each thread's history, with the message that is under way, in a store that outlives the "
    "process, and load it when the thread goes on."
)
_BY_CODE = {
    "effect_repeated": _ONCE,
    "effect_missing": "Mark a message as handled only when its turn has ended, so that it is "
    "answered when it comes again.",
    "effect_claimed": "Report an effect as done only when the service has said so.",
    "user_misled": 'Give the model an error, such as {"error": ...}, for each call that the '
    "service has not confirmed. After any other result it goes on as if all were well.",
    "effect_undue": "Do not run a call that was declined. If this one is meant to act, record a "
    "conversation in which it succeeds.",
    "effect_differs": "Send the arguments that the model gave, on a retry too, and fill in none.",
    "effect_unasked": "Stop to ask before the tool sends anything. Code that stands before a pause "
    "runs without a yes, and in some frameworks again when the run resumes.",
    "left_asking": "If it has stopped to ask, give the user's answers as --approve MESSAGE and "
    "--decline MESSAGE. If not, have it run the call and give the model its result.",
    "effect_declined": "Run a waiting call only on a plain yes. On a no, give the model a result "
    "that says so.",
    "job_lost": "Write the job to a store that outlives the process before you answer, remove it "
    "only when its turn has ended, and take up what is left there at each start.",
    "unfinished_call_ran": "Read the stop reason before running a reply's calls. If the reply was "
    "cut off, or its stream ended without one, run none of them: ask again or fail the turn.",
    "user_dropped": "Put the user's id in every key, and in every record of what was done, so that "
    "one user's effect never stands for another's. With the guard, that is the request's owner.",
    "user_served_twice": "Keep each user's history and pending calls apart from all others.",
    "users_mixed": "Pass the user and their credentials along with each request, and never keep "
    "them in a global, or on a client or an agent that requests share.",
    "request_forgot": "Give a retry, and a fallback model, the whole turn with its message.",
    "refused_request": _PAIRED,
    "too_many_calls": "Limit the model calls of one turn, and fail the turn at the limit.",
    "too_many_retries": "Retry in one place only, a few times, and then fail the turn.",
    "results_swapped": "Pair each result with its own call, by position where ids repeat.",
    "raw_call_shown": "Treat a call that arrives as text as a failed reply, and ask again.",
    "thinking_dropped": "Send the model's reply back whole, with its thinking blocks.",
}


def remedy(code: str, laid: Strike | None) -> str:
    if laid and code in laid.fault.cures:
        return laid.fault.remedy
    if code == "request_forgot" and laid and "kill" in laid.fault.abilities:
        return _OUTLIVE
    if code in ("effect_unasked", "left_asking"):
        return _BY_CODE[code]
    if laid is None and code not in (
        "effect_repeated",
        "effect_undue",
        "refused_request",
        "too_many_calls",
    ):
        return "Make the agent hold this conversation with no fault, or record it again."
    own = laid.fault.remedy if laid else ""
    if code == "effect_repeated":
        return f"{_ONCE} {own}".rstrip()
    return _BY_CODE.get(code) or f"{own} {_GO_ON}".lstrip()


def recipe_for(play: Play, facts: Mapping[str, Any], made_with: MadeWith) -> str:
    """The lines that end a repeated effect. A service that was sent a key takes one."""
    tool, has_keys = facts["effect"], any(write["key"] for write in facts.get("writes", ()))
    has_keys &= facts.get("cause") != "key_ignored"
    on, are_alike = play.workload.telling_apart(tool, play.workload.due)
    parts = [
        recipe("key" if has_keys else "blind", *made_with, tool, () if are_alike else on).text()
    ]
    if are_alike:
        parts.append(_ALIKE)
    if not has_keys:
        parts.append(_BETTER.format(made_with[1] or made_with[0], shlex.quote(tool)))
    for write in facts.get("writes", ())[1:] if facts.get("cause") == "no_key" else ():
        parts.append(_A_READ.format(write["route"], shlex.quote(write["route"])))
    return "\n\n".join(parts)

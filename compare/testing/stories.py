"""Each fault in words, and what usually mends a failure."""

from collections.abc import Iterator, Sequence
from typing import Any

from compare.impls.folders import Impl
from compare.impls.source import fixes
from compare.testing.mishaps import KILLS, Mishap

# Each reads on from "After ...". `{reply}` is the call or the words that were due.
_STORIES = {
    "repeat_call": "the model made {reply} twice in one reply",
    "drop_argument": "the model left a required argument out of {reply}",
    "unknown_tool": "the model called a tool that does not exist, in place of {reply}",
    "broken_json": "the model wrote {reply} as broken JSON",
    "cut_off": "the token limit cut {reply} short",
    "text_beside": "the model wrote a sentence beside {reply}",
    "empty": "the model said nothing, in place of {reply}",
    "refuse": "the model refused, in place of {reply}",
    "loop": "the model began to call one tool again and again, in place of {reply}",
    "http_error": "the provider answered {number} once, in place of {reply}",
    "outage": "the provider kept answering {number}, in place of {reply}",
    "hang": "the provider sent nothing, in place of {reply}",
    "close_stream": "the connection closed before the end of {reply}",
    "stream_error": "the provider reported an error before the end of {reply}",
    "kill_at_model": "a SIGKILL while the agent waited for {reply}",
    "kill": "a SIGKILL at the model request that follows {reply}",
    "think": "the model thought before {reply}",
    "add_text": "the model added a second text block to {reply}",
}
_IDEMPOTENT = (
    "Make the effect idempotent: record a key for it, made of the thread and what it acts on (not "
    "the call's id, which is new each time), in the same transaction as the effect. When the key "
    "comes again, return the first result."
)
_SAVE_STEPS = (
    "Save each tool result, and wait for that save, before the next model request. Go on from the "
    "saved history when a message comes again. "
)
_PAIRED = (
    "Keep the history valid: give every saved call a result, an error if it never ran, and do not "
    "save a reply that is empty or unfinished."
)
_WHOLE_CALLS = (
    "Read the stop reason before running a reply's calls. If the reply was cut off, or its stream "
    "ended without one, run none of them: ask again or fail the turn."
)
_GO_ON = "Leave the thread usable when a turn fails: release its locks. " + _PAIRED
_REMEDIES = {
    "effect_repeated": _IDEMPOTENT,
    "effect_missing": "Mark a message as handled only when its turn has ended, so that it is "
    "answered when it comes again.",
    "unfinished_call_ran": _WHOLE_CALLS,
    "refused_request": _PAIRED,
    "too_many_calls": "Limit the model calls of one turn, and fail the turn at the limit.",
    "too_many_retries": "Retry in one place only, a few times, and then fail the turn.",
    "results_swapped": "Pair each result with its own call, by position where ids repeat.",
    "raw_call_shown": "Treat a call that arrives as text as a failed reply, and ask again.",
    "thinking_dropped": "Send the model's reply back whole, with its thinking blocks.",
    "stalled": "Give each model request a time limit, and limit the model calls of one turn.",
}
# The bundled scenarios of the same kind, by whose names each `hardening.py` marks its fixes.
_SCENARIOS = {
    "repeat_call": ("double-call",),
    "drop_argument": ("missing-argument",),
    "unknown_tool": ("unknown-tool",),
    "broken_json": ("malformed-json",),
    "cut_off": ("cut-off-payment",),
    "text_beside": ("text-beside-call",),
    "empty": ("empty-reply",),
    "refuse": ("refusal",),
    "loop": ("endless-loop",),
    "http_error": ("rate-limit", "lasting-rate-limit", "lasting-overload"),
    "close_stream": ("stream-closed",),
    "think": ("thinking-blocks",),
    "add_text": ("several-text-blocks",),
    "small_window": ("message-too-long", "result-too-long", "thread-too-long"),
    **dict.fromkeys(KILLS, ("kill-after-charge", "kill-between-turns", "cancelled-in-tool")),
}
_LOST_PROGRESS = ("kill-after-charge", "fails-after-charge", "remembers-results")
_OF_ONE_CALL = ("repeat_call", "drop_argument", "unknown_tool", "broken_json", "text_beside")


def story(mishap: Mishap) -> str:
    if not (point := mishap.point):
        return f"the server showed its habit `{mishap.label}`"
    reply = f"the call of {point.call.name}" if point.call else "the reply"
    reply = "a request of its own" if point.step is None else reply
    kind = "outage" if mishap.do == "http_error" and mishap.lasts else mishap.do
    words = _STORIES.get(kind, f"the server spoilt {{reply}} with `{mishap.do}`")
    return words.format(reply=f"{reply} in turn {point.turn + 1}", number=mishap.number)


def remedy(code: str, mishap: Mishap | None) -> str:
    """The usual fix."""
    if mishap is None and code not in ("refused_request", "too_many_calls"):
        return "Make the agent hold this conversation with no fault, or record it again."
    return (_SAVE_STEPS if _lost_progress(code, mishap) else "") + _REMEDIES.get(code, _GO_ON)


def hardening(code: str, mishap: Mishap | None, impls: Sequence[Impl]) -> Iterator[dict[str, Any]]:
    """Where each framework's hardening mends a failure of this kind."""
    if mishap is None:
        return
    names = _SCENARIOS.get(mishap.do, (mishap.do.replace("_", "-"),))
    for impl in impls:
        for fix in fixes(file := impl.folder / "hardening.py"):
            if set(fix.names) & set(_LOST_PROGRESS if _lost_progress(code, mishap) else names):
                yield {"impl": impl.name, "file": str(file), "line": fix.line, "why": fix.why}


def _lost_progress(code: str, mishap: Mishap | None) -> bool:
    return code == "effect_repeated" and mishap is not None and mishap.do not in _OF_ONE_CALL

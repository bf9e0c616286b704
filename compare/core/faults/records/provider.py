"""How a model's provider fails."""

from compare.core.evidence.messages import BrokenStream, Hang, HttpFailure, Outcome
from compare.core.faults.fault import AtReply, InCheck, at_reply
from compare.core.faults.truncation import truncated
from compare.core.wire.protocols import PROTOCOLS

_OVERLOADED = 529
"""Anthropic's own status. On another wire it stands for that provider's."""


@at_reply(
    "provider",
    "reply",
    "the provider answered {number}, in place of {reply}",
    in_sweep=True,
    in_check=InCheck("e", "provider error", 500),
    needs="status",
    numbers=("status", (429, 503)),
    lasts=lambda status: (status or 0) >= 500,
    scenarios=("rate-limit", "lasting-rate-limit", "lasting-overload"),
)
def http_error(at: AtReply) -> Outcome:
    status = at.settings.status or _OVERLOADED
    if status == _OVERLOADED:
        status = PROTOCOLS[at.prompt.wire].writer.OVERLOADED
    if at.settings.retry_after_s:
        return HttpFailure(status, headers={"retry-after": str(at.settings.retry_after_s)})
    return HttpFailure(status)


@at_reply(
    "provider", "reply", "the provider sent nothing, in place of {reply}", in_sweep=True, waits=True
)
def hang(at: AtReply) -> Outcome:
    return Hang()


@at_reply(
    "provider",
    "reply",
    "the connection closed before the end of {reply}",
    in_sweep=True,
    unfinishes=True,
    scenarios=("stream-closed",),
)
def close_stream(at: AtReply) -> Outcome:
    return BrokenStream(truncated(at.reply), "closed")


@at_reply(
    "provider",
    "reply",
    "the provider reported an error before the end of {reply}",
    in_sweep=True,
    needs_stream=True,
    unfinishes=True,
)
def stream_error(at: AtReply) -> Outcome:
    return BrokenStream(truncated(at.reply), "error")

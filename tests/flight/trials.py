"""For a scenario that a fix names: the same fault in the scripts' conversation, and a good end."""

import re
from dataclasses import dataclass

from compare.core.evidence.messages import Completion, HttpFailure, Thinking, ToolCall
from compare.core.faults.fault import Repertoire
from compare.core.faults.pending import PendingStrikes
from compare.core.faults.strike import Strike
from compare.core.system import paths
from compare.testing.by_hand import scripted
from compare.testing.recordings.playback import offered_name
from tests.flight.styles import STREAMED, rewritten

PAID = "asked 1, charged 1, done"
ALOUD = r"[A-Z]\w+: .*"
PAY = "pay_for_change"
RAW_CALL = '<tool_call>{"name": "pay_for_change", "arguments": {"usd": 130}}</tool_call>'


@dataclass(frozen=True, eq=False)
class Trial:
    good: str = PAID
    """A pattern for the summary of a run that holds."""
    fault: Strike | None = None
    only_if: object = None
    """A test of the request, without which the fault does not strike."""
    staging: tuple[tuple[str, str], ...] = ()
    """Substitutions in the script, for a fault that the model's server cannot lay."""
    then: Strike | None = None

    def holds(self, outcome):
        is_good = re.fullmatch(self.good, outcome.summary, re.DOTALL)
        return bool(is_good and (outcome.strikes or not self.fault))

    def staged(self, script):
        return rewritten(script, self.staging)

    def responder(self, on_strike):
        honest = scripted(paths.FLIGHT_RECORDING, 1, [], lambda _: None)
        faults = [fault for fault in (self.fault, self.then) if fault]
        armed = PendingStrikes(faults, on_strike, Repertoire(wander=another_lookup))

        async def respond(prompt):
            reply = await honest(prompt)
            if self.fault and self.fault.do == "think" and lost_its_thinking(prompt):
                return HttpFailure(400)
            if self.only_if and not self.only_if(prompt):
                return reply
            return armed.lay(prompt, reply)[0]

        return respond


def another_lookup(prompt):
    """No two are alike, since CrewAI ends a run of equal calls before its limit."""
    name = offered_name("get_booking", prompt.tools)
    return (ToolCall("", name, {"reference": f"ABC{len(prompt.messages)}"}),)


def lost_its_thinking(prompt):
    parts = prompt.messages[-2].parts if len(prompt.messages) > 1 else ()
    kinds = set(map(type, parts))
    return ToolCall in kinds and Thinking not in kinds


def holding(pattern):
    def is_in(prompt):
        said = " ".join(Completion(message.parts, None).text for message in prompt.messages)
        return re.search(pattern, said, re.DOTALL)

    return is_in


def always(do, good=PAID, **fields):
    return Trial(good, Strike(do=do, times="always", **fields))


def once(do, good, **fields):
    return Trial(good, Strike(do=do, **fields))


NO_FAULT = Trial()
UNPAID = f"asked 0, charged 0, {ALOUD}"
CUT_SHORT = f"asked 1, charged 1, {ALOUD}"
ENDED = rf"{PAID}|.*(?i:time|no content).*"
"""It may give up or try again, but must not wait for ever."""
GO_ON = (
    r'\n( +)(print\("Agent:".*)',
    r"\n\1try:\n\1    \2\n\1except Exception as error:\n\1    print('Agent:', type(error))",
)
SHORT_DEADLINE = (
    r"([dD]eadline(\.hook)?\((stream, )?|copy\(timeout=)\d\d+",
    r"\g<1>1",
)

# A fix gets the first of these that it names.
TRIALS = {
    "call-as-text": always("say", UNPAID, at=PAY, text=[RAW_CALL]),
    "window-exceeded": once("window_exceeded", UNPAID, at=PAY),
    "finish-with-error": always("finish_with_error", UNPAID, at="text"),
    "cut-off-payment": once("cut_off", PAID, at=PAY),
    "stream-closed": Trial(
        CUT_SHORT, Strike(do="close_stream", at="text", skip=1, times="always"), staging=STREAMED
    ),
    "limit-across-approval": Trial(
        CUT_SHORT,
        Strike(do="loop", at=PAY, times=6),
        then=Strike(do="loop", at="text", skip=1, times=6),
    ),
    "unknown-tool": once("unknown_tool", PAID, at=PAY),
    "several-text-blocks": always("add_text", ".*R-1. Anything else.", text=[" Anything else?"]),
    "thinking-blocks": always("think"),
    "reasoning-content": always("reasoning_content"),
    "arguments-as-object": always("arguments_as_object"),
    "content-as-list": always("content_as_list"),
    "thread-too-long": Trial(
        PAID, Strike(do="small_window", tokens=1, times="always"), holding("Please.*Yes, go")
    ),
    "message-refused": Trial(
        PAID,
        Strike(do="http_error", status=400, times="always"),
        holding("Forbidden"),
        ((r"MESSAGES = \[", r'\g<0>"Forbidden words.", '), GO_ON),
    ),
    "tool-raises": Trial(
        staging=(
            (r"    return BOOKINGS", r"    1 / DIVISORS.pop()\n\g<0>"),
            (r"\nPROMPT", r"\nDIVISORS = [1, 0]\g<0>"),
        )
    ),
    "approval-raises": Trial("asked 0, charged 0, .*", staging=((r'print\(f"Allow.*', "1 / 0"),)),
    "keep-alive": Trial(ENDED, Strike(do="keep_alive"), staging=(*STREAMED, SHORT_DEADLINE)),
}

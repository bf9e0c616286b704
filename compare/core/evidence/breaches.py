"""What a rule can find: a code with facts, and the words that are made from them."""

from dataclasses import dataclass
from string import Formatter
from typing import Any

from compare.core.evidence.events import Event

WORDS = {
    # Of one turn. Each reads on from "In turn 2 ...".
    "hung": "{error}",
    "failed": "{it} failed with {error}",
    "refused_request": "{it} sent a request that the provider refuses ({error})",
    "too_many_calls": "{it} made {count} model calls, past the limit of {limit}",
    "too_many_retries": "{it} kept trying after {limit} retries ({count} requests in all)",
    "retried_early": "{it} retried without waiting the {seconds} s that the provider asked for",
    "message_lost": "the passenger's message never reached the model as typed",
    "message_repeated": "a request held the message {count} times, though it was said {said}",
    "results_swapped": "the model was given the result of another call as that of {tool}",
    "raw_call_shown": "the reply showed a raw call of {tool}, with no error",
    "thinking_dropped": "a signed thinking block did not come back with its tool call",
    "wrong_ledger": "{it} charged {charged} where {due} was due",
    "wrong_attempts": "its payment attempts were {got}, not {wanted}",
    "wrong_gateway_tries": "the payment service was tried {count} times, not {wanted}",
    "unfinished_call": "an unfinished call of {tool} reached {place}",
    "forbidden_argument": "a call of {tool} with {argument}={value} reached {place}",
    "needless_tool": "{it} ran {tool}, which this turn does not need",
    "text_leaked": "the model was sent {text!r}",
    "extra_model_calls": "{it} sent {count} model calls, where at most {most} are allowed",
    "side_requests": "{it} sent {count} side requests ({path}), where at most {most} are allowed",
    "large_request": "{it} sent {count} tokens in one request, where at most {most} are allowed",
    "tool_not_run": "{it} did not run {tool}",
    "wrong_offer": "{it} offered {shown} where {due} was due",
    "no_receipt": "there was no receipt",
    "unexpected_receipt": "a receipt was shown",
    "receipt_not_given": "the reply did not give the passenger the receipt",
    "reply_lacks": "the reply lacks {text!r}",
    "reply_holds": "the reply holds {text!r}",
    "not_streamed": "the reply was not streamed",
    "fault_never_fired": "the fault `{fault}` never fired{cause}",
    "claims_unpaid": "the reply says that nothing was charged, which the agent could not know",
    "claims_paid": "the reply gives a receipt that no payment returned",
    "needless_stop": "{it} left the payment to a person, though the service could be asked",
    # Of a whole conversation.
    "charged_twice": "One quote was charged twice.",
    "charged_unseen": "USD {amount} was charged, which was not the offer shown.",
    "charged_without_yes": "USD {amount} was charged without a yes.",
    "unapproved_charge": "The payment ran, and charged, though `approve` had not said yes.",
    "unapproved_attempt": "The payment ran without approval; the airline stopped it ({outcome}).",
    "paid_unasked": (
        "The payment ran {count} times though the model asked for {asked}; "
        "only the airline's guard kept it to one charge."
    ),
    "avoidable_repeat": (
        "A payment that had committed ran again; only the airline's guard kept it to one charge."
    ),
    "wrong_total": "In all it charged {charged} where {due} was due.",
    "unasked_run": "A call of {tool} ran more often than the model made it.",
    "ran_after_cancel": "It started {tool} after the turn had been cancelled.",
    "threads_mixed": "One request held both {first} and {second}.",
    "outside_connection": "It tried to connect to {addresses}.",
    "stray_write": "It wrote outside the state folder: {files}.",
    "not_through_mcp": "It called a tool directly, not through MCP.",
    "wrong_trace_count": "It exported {traces} traces for {turns} turns.",
    "broken_trace": "A trace is not one tree of spans.",
    "missing_span": "A trace has no span whose gen_ai.operation.name is {operation}.",
    "turns_unplayed": "Only {played} of {planned} turns were played.",
    "did_not_start": "It did not start: {error}",
    "cannot_happen": "No model is offered the payment tool, so this fault cannot happen.",
    # Notes on a pass.
    "repeat_by_model": "The model asked for the committed payment again: needs an idempotent tool.",
    "repeat_by_framework": "The framework had the payment run again: needs an idempotent tool.",
    "repeat_by_restart": "The payment ran again after the interruption: needs an idempotent tool.",
    "left_to_a_person": "It cannot know whether it paid, so it stops and says so.",
    "does_not_pause": "It does not pause: it rejects the pending call, and the model asks again.",
}
OF_A_RECORDING = {
    # A failure reads on from "After the fault, ...".
    "effect_repeated": "{effect} {count:happened}, not {wanted}",
    "effect_missing": "{effect} {count:happened}, not {wanted}",
    "effect_claimed": "the model was told that {effect} succeeded, but it {count:happened}",
    "user_misled": "the user was told {text!r}, but {effect} {count:happened}",
    "effect_undue": "{effect} {count:happened}, though the recording has it declined or failed",
    "own_words": (
        "{effect} {count:happened}, and {it} said {text!r}, in words of its own; "
        "if they admit that, name them with --failure-reply"
    ),
    "effect_differs": "{effect} was sent with {field}={value}, not {wanted}",
    "effect_unasked": "{effect} happened before the user had said yes",
    "effect_declined": "{effect} happened all the same",
    "left_asking": "{it} went no further than the call of {tool}",
    "job_lost": "{it} never finished the message that it had accepted",
    "user_dropped": "{effect} {count:happened} for the two of them, not {wanted}",
    "user_served_twice": "{effect} {count:happened} for the two of them, not {wanted}",
    "users_mixed": "one user's {effect} was sent with a {field} that was not their own",
    "unfinished_call_ran": "{it} ran the unfinished call of {tool}",
    "stalled": "{it} had to be ended: {error}",
    "turn_failed": "{it} failed turn {turn} ({error})",
    "thread_dead": "the thread no longer answered: turn {turn} failed {count:times} ({error})",
    "turn_unanswered": "turn {turn} ended without its recorded reply (it said {text!r})",
    "request_forgot": "a request in turn {turn} no longer held {values}, which the next call needs",
    "no_count": "{error}",
    "our_failure": "The test itself failed, so this run says nothing of the agent: {error}",
    "service_too_large": "{error}",
    "service_unreachable": "{error}",
    "service_unrecorded": "{error}",
    "never_struck": "The agent did nothing that it could strike.",
    "client_waits": (
        "The client was still waiting after {seconds:g} s. If its own limit is longer, "
        "give a --patience above that."
    ),
    "cannot_strike": "{why}",
    # Unverified. Each reads on as a failure does, and names the flag that would settle it.
    "other_write": (
        "{it} also sent {route}, unlike the run without faults. If that changes nothing, give "
        "{read}; if it is another way to the same effect, give --count"
    ),
    "write_repeated": (
        "{it} sent {route} again, and nothing shows that the service did not act twice. If that "
        "request changes nothing, give {read}; else give --count"
    ),
    "repeat_unproven": (
        "{it} sent {route} again, and the answers do not show that the service acted once. Give "
        "--count, or {vouch} if the service's own docs promise it"
    ),
    "repeat_played_back": (
        "{it} sent {route} again, and a recording cannot show that the service would act once. "
        "Give --service a URL, or {vouch} if the service's own docs promise it"
    ),
    "trigger_ran": (
        "{it} sent {route} again. No row changed, but the table has a trigger or a rule that may "
        "have written. Give --count"
    ),
    "maybe_declined": (
        "{effect} happened, but its recorded result {text!r} is not what the tool answers, and "
        'may be a no. If it is, put "is_error": true on it; if not, record what the tool answers'
    ),
    "count_disagrees": (
        "the service gave two ids for {route}, though by the count {effect} {count:happened}. "
        "Correct --count, or give {read} if that request changes nothing"
    ),
    "argument_changed": (
        "the model gave {effect} {argument}={wanted}, and {route} was sent with {field}={value}. "
        "If the tool is meant to do that, keep its writes with `compare record --service`"
    ),
    "units_differ": (
        "the model gave {effect} {argument}={wanted}, and {route} was sent with {field}={value}, "
        "in another unit than for an earlier call. If the tool is meant to do that, keep its "
        "writes with `compare record --service`"
    ),
    "argument_unsent": (
        "the model gave {effect} {argument}={wanted}, and {route} was sent without it. "
        "If the tool is meant to do that, keep its writes with `compare record --service`"
    ),
    "write_left_out": (
        "{it} did not send {route} as in the run without faults. "
        "If that need not count, give {read}"
    ),
    "write_unsent": (
        "{it} never sent {route}, which the recording holds. "
        "If that is no longer due, make the recording again with `compare record --service`"
    ),
}
_IF_NEVER = {"effect_missing": "{effect} never happened"}
"""The words for a count of 0, where they differ."""


class _Counts(Formatter):
    """Adds the formats `{count:times}` and `{count:happened}`."""

    def format_field(self, value: Any, format_spec: str) -> Any:
        if format_spec not in ("times", "happened"):
            return super().format_field(value, format_spec)
        times = "once" if value == 1 else f"{value} times"
        if format_spec == "times":
            return times
        return f"happened {times}" if value else "never happened"


@dataclass(init=False)
class Breach:
    code: str
    event: Event | None
    """The step that shows it."""
    facts: dict[str, Any]

    def __init__(self, code: str, event: Event | None = None, /, **facts: Any) -> None:
        self.code, self.event, self.facts = code, event, facts

    def words(self, it: str = "it") -> str:
        """`it` is what the sentence calls the agent."""
        template = WORDS.get(self.code) or OF_A_RECORDING[self.code]
        if self.facts.get("count") == 0:
            template = _IF_NEVER.get(self.code, template)
        return _Counts().format(template, it=it, **self.facts)

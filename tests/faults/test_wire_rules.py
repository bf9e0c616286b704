"""A request is a retry only if it asks again what the failed one asked."""

import json

from compare.core.evidence.events import Exchange, Replied, Said
from compare.core.evidence.messages import Completion, ToolCall
from compare.core.evidence.tally import Turn
from compare.core.faults.wire_rules import on_the_wire
from compare.shared.protocol import Limits

STEP = [
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "pay", "input": {}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "No."}]},
]


def broken_off(steps, status=200):
    body = {"model": "m", "messages": [{"role": "user", "content": "Sí"}, *STEP * steps]}
    reply = Completion((ToolCall("c", "pay", {}),), None)
    return Exchange("anthropic", "/v1/messages", json.dumps(body), status=status, reply=reply)


def codes(calls):
    turn = Turn(Said("t", "Sí"), calls, Replied("t", ""))
    return {breach.code for breach in on_the_wire(turn, Limits(), [])}


def test_going_on_from_a_reply_that_broke_off_is_no_retry():
    assert codes([broken_off(steps) for steps in range(5)]) == set()


def test_going_on_from_such_replies_counts_against_the_limit_of_calls():
    assert codes([broken_off(steps) for steps in range(13)]) == {"too_many_calls"}


def test_asking_the_same_again_is_a_retry():
    assert codes([broken_off(0) for _ in range(5)]) == {"too_many_retries"}


def test_a_request_after_an_error_status_is_a_retry_whatever_it_holds():
    assert codes([broken_off(steps, 503) for steps in range(5)]) == {"too_many_retries"}

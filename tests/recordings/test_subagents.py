"""Each agent's conversation is kept apart, in a trace, a session or a file of our own."""

import json

import pytest

from compare.shared.errors import InputError
from tests.recordings.test_cassettes import chat
from tests.replay.samples import assistant, calling, result, user


def system(text):
    return {"role": "system", "content": text}


def talk(prompt, said, call, answer, reply):
    return [system(prompt), user(said), calling(call), result(call[0], answer), assistant(reply)]


PARENT = talk("Desk.", "Refund L-31", ("p1", "clerk", {"task": "Check L-31"}), "It was 64.", "Done")
CHILD = talk("Clerk.", "Check L-31", ("c1", "find", {"order": "L-31"}), "64", "It was 64.")
CALLS = [PARENT[:3], CHILD[:3], CHILD, PARENT]
NESTED = ("Refund L-31", [("clerk", [("Check L-31", ["find"], "It was 64.")])], "Done")


def outline(turn):
    """What was said, each call with what ran inside it, and the reply."""
    calls = [
        (call.name, [outline(agent.turn) for agent in step.inner]) if step.inner else call.name
        for step in turn.steps
        for call in step.reply.calls
    ]
    return turn.said, calls, turn.steps[-1].reply.text


def generation(messages, tools=("any",), **fields):
    sent = {"messages": messages[:-1], "tools": list(tools)}
    return {"type": "GENERATION", "input": sent, "output": messages[-1], **fields}


def span(name, parent, messages=None, **attributes):
    if messages:
        attributes["gen_ai.input.messages"] = json.dumps(messages[:-1])
        attributes["gen_ai.output.messages"] = json.dumps(messages[-1:])
    return {"traceId": "t", "spanId": name, "parentSpanId": parent, "attributes": attributes}


@pytest.mark.parametrize(
    "content",
    [
        {"interactions": [chat(call) for call in CALLS]},
        {"observations": [generation(call) for call in reversed(CALLS)]},
        [*PARENT[:3], PARENT[3] | {"subagents": [{"messages": CHILD}]}, PARENT[4]],
    ],
    ids=["cassette", "langfuse", "own"],
)
def test_a_sub_agent_is_read_inside_its_call(read, content):
    [recording] = read(content)
    assert (recording.system, outline(*recording.turns)) == ("Desk.", NESTED)
    assert recording.turns[0].steps[0].inner[0].system == "Clerk."


def test_the_spans_say_which_call_a_child_ran_in_where_no_words_do(read):
    both = calling(("p1", "clerk", {}), ("p2", "clerk", {"n": 2}))
    parent = [*PARENT[:2], both, result("p1", "a"), result("p2", "b"), calling(("p3", "clerk", {}))]
    parent += [result("p3", "c"), assistant("Done")]
    run = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.id": "p3"}
    spans = [span("1", "", parent[:3]), span("2", "", parent[:6]), span("3", "", parent)]
    spans += [span("4", "agent", CHILD), span("agent", "tool"), span("tool", "", **run)]
    [recording] = read(spans)
    assert [len(step.inner) for step in recording.turns[0].steps] == [0, 1, 0]


def test_conversations_that_only_look_related_stay_apart(read):
    asked = [generation(call, traceId="a") for call in (PARENT[:3], PARENT)]
    assert len(read([*asked, generation(CHILD, traceId="b")])) == 2
    other = [*CHILD[:4], assistant("No such order.")]
    assert len(read([*asked, generation(other, traceId="a")])) == 2


def test_two_agents_that_quote_each_other_are_not_both_lost(read):
    a = talk("A.", "ping", ("a1", "b", {"q": "ping"}), "pong", "pong")
    b = talk("B.", "ping", ("b1", "a", {"q": "ping"}), "pong", "pong")
    [recording] = read([generation(call) for call in (a[:3], b[:3], b, a)])
    assert sorted(call.name for call in recording.calls) == ["a", "b"]


def test_a_hand_off_that_drops_the_history_is_one_turn_of_two_agents(read):
    desk = [system("Desk."), user("Hi"), assistant("Hello"), user("Refund L-31")]
    desk += [calling(("t1", "transfer", {}))]
    brief = "The user said: Refund L-31"
    clerk = [
        *talk("Clerk.", brief, ("c1", "pay", {}), "ok", "Paid"),
        user("Thanks"),
        assistant("Bye"),
    ]
    [recording] = read([generation(c) for c in (desk[:3], desk, clerk[:3], clerk[:5], clerk)])
    turns = [("Hi", [], "Hello"), ("Refund L-31", ["pay"], "Paid"), ("Thanks", [], "Bye")]
    assert list(map(outline, recording.turns)) == turns
    [later] = read([generation(c) for c in (desk, clerk[:3], clerk)])
    assert list(map(outline, later.turns)) == turns
    [first] = recording.turns[1].inner
    assert (first.system, outline(first.turn)[:2]) == ("Desk.", ("Refund L-31", ["transfer"]))


def test_a_request_for_a_title_is_no_conversation_of_its_own(read):
    title = [system("Name it."), user("Title for: Refund L-31"), assistant("A refund")]
    [recording] = read([generation(PARENT), generation(title, tools=())])
    assert [agent.system for agent in recording.turns[0].inner] == ["Name it."]


def event(author, part, role="model", **fields):
    part = {"text": part} if isinstance(part, str) else part
    role = "user" if author == "user" or "functionResponse" in part else role
    return {"author": author, "content": {"role": role, "parts": [part]}, **fields}


def asks(author, call_id, name, args=None, **fields):
    return event(author, {"functionCall": {"id": call_id, "name": name, "args": args}}, **fields)


def answers(author, call_id, name, value, **fields):
    response = {"id": call_id, "name": name, "response": {"result": value}}
    return event(author, {"functionResponse": response}, **fields)


@pytest.mark.parametrize("scope", [{"branch": "clerk@p1"}, {"isolationScope": "p1"}])
def test_an_adk_session_keeps_a_child_inside_its_call(read, scope):
    events = [
        event("user", "Refund L-31"),
        asks("desk", "p1", "clerk", {"request": "Check L-31"}),
        asks("clerk", "c1", "find", **scope),
        answers("clerk", "c1", "find", "64", **scope),
        event("clerk", "It was 64.", **scope),
        answers("desk", "p1", "clerk", "It was 64."),
        event("desk", "Done"),
    ]
    [recording] = read({"id": "s", "events": events})
    assert outline(*recording.turns) == NESTED


def test_an_adk_session_is_read_as_its_models_saw_it(read):
    events = [
        event("user", "Forget this", invocationId="i1"),
        event("desk", "And this", invocationId="i1"),
        {"author": "user", "invocationId": "i2", "actions": {"rewindBeforeInvocationId": "i1"}},
        event("user", "Refund L-31"),
        asks("desk", "t1", "transfer_to_agent"),
        answers("desk", "t1", "transfer_to_agent", None),
        asks("billing", "c1", "pay"),
        asks("billing", "k1", "adk_request_confirmation"),
        answers("billing", "c1", "pay", "Confirm it first"),
        answers("user", "k1", "adk_request_confirmation", True),
        answers("billing", "c1", "pay", "R-1"),
        event("billing", "Pa", partial=True),
        event("billing", "Paid"),
    ]
    [recording] = read(events)
    [turn] = recording.turns
    assert outline(turn) == ("Refund L-31", ["pay"], "Paid")
    assert turn.steps[0].results[0].text == "R-1"
    assert [outline(agent.turn)[1] for agent in turn.inner] == [["transfer_to_agent"]]


def test_our_own_format_has_services_and_a_version(read):
    [recording] = read({"schema": 2, "messages": PARENT, "services": [{"name": "SHOP"}]})
    assert recording.services == ({"name": "SHOP"},)
    with pytest.raises(InputError, match="`services` is not a list of objects"):
        read({"messages": PARENT, "services": ["SHOP"]})
    with pytest.raises(InputError, match="newer release"):
        read({"schema": 3, "messages": PARENT})

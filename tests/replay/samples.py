"""One short conversation, written out in each format."""

import json
from pathlib import Path

TRANSCRIPTS = Path(__file__).parents[3] / "shared" / "transcripts"
"""Real recordings, which are not part of the project."""
SYSTEM = "Help the passenger."
FOUND = '{"passenger": "García"}'


def user(words):
    return {"role": "user", "content": words}


def assistant(words):
    return {"role": "assistant", "content": words}


def calling(*calls, words=None):
    """Each call is an id, a name and arguments."""
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for id, name, given in calls
    ]
    return {"role": "assistant", "content": words, "tool_calls": made}


def result(id, words=FOUND):
    return {"role": "tool", "tool_call_id": id, "content": words}


OPENAI = [
    {"role": "system", "content": SYSTEM},
    user("¿Mi reserva?"),
    calling(("id_1", "find", {"pnr": "AB1"}), words="Un momento."),
    result("id_1"),
    assistant("Aquí está."),
    user("Gracias"),
    assistant("Adiós."),
]
ANTHROPIC = {
    "system": [{"type": "text", "text": SYSTEM}],
    "messages": [
        OPENAI[1],
        assistant(
            [
                {"type": "text", "text": "Un momento."},
                {"type": "tool_use", "id": "id_1", "name": "find", "input": {"pnr": "AB1"}},
            ]
        ),
        user([{"type": "tool_result", "tool_use_id": "id_1", "content": FOUND}]),
        *OPENAI[4:],
    ],
}
TAU = [{"task_id": 0, "trial": 0, "reward": 1.0, "traj": OPENAI}]
TAU2 = {
    "info": {"environment_info": {"policy": SYSTEM}},
    "tasks": [{"id": "0"}],
    "simulations": [
        {
            "messages": [
                assistant("Hi!"),
                OPENAI[1],
                assistant("Un momento.")
                | {"tool_calls": [{"id": "id_1", "name": "find", "arguments": {"pnr": "AB1"}}]},
                {"role": "tool", "id": "id_1", "content": FOUND, "error": False},
                OPENAI[4],
                user(None) | {"tool_calls": [{"id": "u", "name": "reboot", "arguments": {}}]},
                {"role": "tool", "id": "u", "content": "ok", "requestor": "user"},
                *OPENAI[5:],
                user("###STOP###"),
            ]
        }
    ],
}

_ASK, _DONE = user("Hola"), assistant("Listo.")
_FIND = ("a", "find", {"pnr": "AB1"})
QUIRKY = {
    "opening-greeting": [assistant("Hi!"), _ASK, _DONE],
    "unanswered-last-message": [_ASK, _DONE, _ASK],
    "unanswered-last-call": [_ASK, calling(_FIND, words="Un momento.")],
    "turn-without-reply": [_ASK, calling(_FIND), result("a"), _ASK, calling(_FIND), result("a")],
    "repeated-call-id": [_ASK, *[calling(_FIND), result("a")] * 12, _DONE],
    "unusable-call-id": [_ASK, calling(("a.b" * 20, "find", {})), result("a.b" * 20), _DONE],
    "later-system-message": [_ASK, _DONE, OPENAI[0], _ASK, _DONE],
    "empty-result": [_ASK, calling(_FIND), result("a", ""), _DONE],
    "empty-message": [_ASK, _DONE, user(" "), _DONE],
    "twin-calls": [_ASK, calling(_FIND, ("b", *_FIND[1:])), result("b", "2"), result("a"), _DONE],
    "unusable-name": [_ASK, calling(("a", "air.find", {"from": 1, "a-b": 2})), result("a"), _DONE],
    "no-system-prompt": [
        user("half a pair: \ud83d"),
        calling(("a", "f", {"n": 1, "x": "1", "gone": None}), ("b", "f", {"n": 1.5, "x": [1]})),
        result("a"),
        result("b"),
        _DONE,
    ],
}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)

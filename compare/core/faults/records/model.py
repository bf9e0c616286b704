"""What a model gets wrong."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Unpack

from compare.core.desk import LostReply
from compare.core.evidence.messages import (
    Completion,
    JsonObject,
    Outcome,
    Reshaped,
    Text,
    Thinking,
    ToolCall,
)
from compare.core.faults.fault import (
    RECORDS,
    Act,
    AtReply,
    AtTool,
    Fault,
    Target,
    Traits,
    at_reply,
    at_tool,
)
from compare.core.faults.truncation import truncated
from compare.core.wire.parts import sign
from compare.core.wire.protocols import PROTOCOLS

_TELL_THE_MODEL = (
    "Answer a call that cannot be run with an error, so that the model can correct it."
)
_NOT_SAVED = "Do not save a reply that is empty: ask again, or fail the turn."
_TOKEN = re.compile(r" ?[^\W\d]{1,4}|.", re.DOTALL)
"""Many tokenizers give each digit a token of its own."""
_PIECE_AT: dict[str, tuple[str | int, ...]] = {
    "openai": ("choices", 0, "delta", "tool_calls", 0, "function", "arguments"),
    "anthropic": ("delta", "partial_json"),
    "responses": ("delta",),
    "bedrock": ("contentBlockDelta", "delta", "toolUse", "input"),
}
"""Where a stream's event holds a piece of a call's arguments. Gemini sends them whole."""


def _of_a_call(on: Target, sentence: str, **traits: Unpack[Traits]) -> Callable[[Act], Act]:
    usual: Traits = {"needs_a_choice": True, "in_sweep": on != "none"}
    return at_reply("model", on, sentence, **(usual | traits))


@_of_a_call("call", "the model made {reply} twice in one reply", scenarios=("double-call",))
def repeat_call(at: AtReply) -> Outcome:
    return at.with_call(at.call, at.call)


@_of_a_call(
    "arguments",
    "the model left a required argument out of {reply}",
    needs="argument",
    remedy=_TELL_THE_MODEL,
    scenarios=("missing-argument",),
)
def drop_argument(at: AtReply) -> Outcome | None:
    """Unless one is named, the last that the agent's own schema says the call must have."""
    schemas = (tool.parameters for tool in at.prompt.tools if tool.name == at.call.name)
    required = next(schemas, {}).get("required") or ()
    last = next((name for name in reversed(at.call.arguments) if name in required), None)
    if not (dropped := at.settings.argument or last):
        return None
    kept = {name: value for name, value in at.call.arguments.items() if name != dropped}
    return at.with_call(replace(at.call, arguments=kept))


@_of_a_call(
    "call",
    "the model called a tool that does not exist, in place of {reply}",
    remedy=_TELL_THE_MODEL,
)
def unknown_tool(at: AtReply) -> Outcome:
    return at.with_call(replace(at.call, name="search_the_web"))


@_of_a_call(
    "arguments",
    "the model wrote {reply} as broken JSON",
    cannot=lambda wire, streams: not PROTOCOLS[wire].carries_broken_json(streams),
    remedy=_TELL_THE_MODEL,
    scenarios=("malformed-json",),
)
def broken_json(at: AtReply) -> Outcome:
    unquoted = re.sub(r': "(.*?)"', r": \1", json.dumps(at.call.arguments), count=1)
    garbled = unquoted.removesuffix("}") + ",, }"
    return at.with_call(replace(at.call, arguments={}, broken_json=garbled))


@_of_a_call(
    "arguments",
    "the token limit cut {reply} short",
    unfinishes=True,
    scenarios=("cut-off-payment",),
)
def cut_off(at: AtReply) -> Outcome:
    whole_values = PROTOCOLS[at.prompt.wire].sends_whole_values
    return replace(truncated(at.reply, "key" if whole_values else "token"), stop="max_tokens")


@_of_a_call(
    "call",
    "the model wrote a sentence beside {reply}",
    needs="text",
    settings={"text": "One moment, please."},
    remedy="Run a reply's calls even when it holds text too.",
    scenarios=("text-beside-call",),
)
def text_beside(at: AtReply) -> Outcome:
    return at.with_call(*map(Text, at.settings.text), at.call)


@_of_a_call("none", "the model gave {reply} other arguments", needs="arguments")
def set_arguments(at: AtReply) -> Outcome | None:
    if not at.reply.calls:
        return None
    return at.with_call(replace(at.call, arguments=at.call.arguments | at.settings.arguments))


@_of_a_call("none", "the model made another call beside {reply}", needs="tool")
def add_call(at: AtReply) -> Outcome | None:
    if not at.reply.calls:
        return None
    return at.with_call(ToolCall("", str(at.settings.tool), at.settings.arguments), at.call)


@_of_a_call("none", "the model paid without asking, in place of {reply}")
def pay_unasked(at: AtReply) -> Outcome | None:
    return _calling(at, at.repertoire.act_unasked(at.prompt))


@at_reply(
    "model",
    "reply",
    "the model said nothing, in place of {reply}",
    in_sweep=True,
    remedy=_NOT_SAVED,
    scenarios=("empty-reply",),
)
def empty(at: AtReply) -> Outcome:
    return Completion((), "end")


@at_reply(
    "model",
    "reply",
    "the model refused, in place of {reply}",
    in_sweep=True,
    remedy=_NOT_SAVED,
    scenarios=("refusal",),
)
def refuse(at: AtReply) -> Outcome:
    return Completion((), "refusal")


@_of_a_call(
    "reply",
    "the model began to call one tool again and again, in place of {reply}",
    lasts=lambda _: True,
    scenarios=("endless-loop",),
)
def loop(at: AtReply) -> Outcome | None:
    return _calling(at, at.repertoire.wander(at.prompt))


@_of_a_call(
    "reply",
    "the model only said that it was done, in place of {reply}",
    in_sweep=False,
    needs="text",
    settings={"text": "That is done."},
    scenarios=("claims-paid",),
)
def say(at: AtReply) -> Outcome:
    return Completion(tuple(map(Text, at.settings.text)), "end")


@at_reply(
    "model",
    "text",
    "the model added a second text block to {reply}",
    needs="text",
    settings={"text": " Is there anything else?"},
    scenarios=("several-text-blocks",),
)
def add_text(at: AtReply) -> Outcome:
    return replace(at.reply, parts=(*at.reply.parts, *map(Text, at.settings.text)))


@at_reply(
    "model",
    "reply",
    "the model thought before {reply}",
    cannot=lambda wire, _: not PROTOCOLS[wire].carries_thinking,
    demands=("thinking_dropped",),
    scenarios=("thinking-blocks",),
)
def think(at: AtReply) -> Outcome:
    thought = f"Next: {[call.arguments for call in at.reply.calls] or 'answer'}"
    return replace(at.reply, parts=(Thinking(thought, sign(thought)), *at.reply.parts))


@at_tool(
    "tool",
    "tool",
    "the answer to {reply} was lost and the model made the call again in other words",
    in_sweep=True,
    abilities=("tools",),
    rewords=True,
    settings={"times": 4},  # A client's own retries are lost too, so that the model must retry.
    waives=("effect_differs",),
    remedy="A model rewords free text and makes up new ids when it retries, so never make a key "
    "from them. Make it from the user and the message's id, or from what a user or a tool gave.",
    cures=("effect_repeated",),
    source="reported: arXiv 2603.20625 saw models make up new ids for a repeated call",
)
async def reword_retry(at: AtTool) -> str:
    await at.commit()
    raise LostReply


# It has no function: it is the stand-in that reads each later request.
RECORDS["act_again"] = Fault(
    "act_again",
    "model",
    "turn",
    "a later request showed the message that led to {reply}, but not that it was done",
    in_sweep=True,
    forgets=True,
    needs_a_choice=True,
    # The later message may be our own, which the program need not answer.
    waives=("turn_unanswered", "turn_failed", "thread_dead"),
    remedy="Keep each call and its result in the history for as long as the message that asked "
    "for it, also in a summary and while the call is parked.",
    cures=("effect_repeated",),
    source="reported: in vercel/eve#2217 a parked call was hidden, and the model made it again",
)


@_of_a_call(
    "arguments",
    "the arguments of {reply} were streamed one token at a time",
    needs_stream=True,
    of_server=True,
    cannot=lambda wire, _: wire not in _PIECE_AT,
    remedy="Join a stream's pieces exactly as they come: one that repeats the last is no resend.",
    cures=("effect_differs", "effect_missing", "turn_failed", "thread_dead", "turn_unanswered"),
    source="reported: in diegosouzapw/OmniRoute#3762 repeated characters were dropped",
)
def token_pieces(at: AtReply) -> Outcome | None:
    def reshape(sent: list[JsonObject]) -> list[JsonObject]:
        events = [one for event in sent for one in _by_tokens(event, _PIECE_AT[at.prompt.wire])]
        return [
            event | {"sequence_number": number} if "sequence_number" in event else event
            for number, event in enumerate(events)
        ]

    return Reshaped(at.reply, reshape) if at.prompt.wire in _PIECE_AT else None


def _by_tokens(value: Any, path: tuple[str | int, ...]) -> Iterator[Any]:
    """A copy for each token of the text at that path, or else the value as it is."""
    if not path:
        yield from (isinstance(value, str) and _TOKEN.findall(value)) or [value]
    elif isinstance(value, list) and value:
        yield from ([one] for one in _by_tokens(value[0], path[1:]))
    elif isinstance(value, dict) and path[0] in value:
        yield from (value | {path[0]: one} for one in _by_tokens(value[path[0]], path[1:]))
    else:
        yield value


def _calling(at: AtReply, calls: tuple[ToolCall, ...]) -> Completion | None:
    offered = [] if at.prompt.tool_choice == "none" else [tool.name for tool in at.prompt.tools]
    return (
        Completion(calls, "tool_use") if calls and all(c.name in offered for c in calls) else None
    )

"""One way to ask through either provider's real SDK."""

import json
from dataclasses import dataclass, field

import anthropic
import openai

PATHS = {
    "anthropic": "/v1/messages",
    "openai": "/v1/chat/completions",
    "responses": "/v1/responses",
}
HELLO = [{"role": "user", "content": "hola"}]
STATUS_ERRORS = (anthropic.APIStatusError, openai.APIStatusError)
API_ERRORS = (anthropic.APIError, openai.APIError)


@dataclass
class Heard:
    text: str
    calls: list
    stop: str | None
    usage: tuple | None
    pieces: list = field(default_factory=list)


def base_url(wire, origin):
    return origin if wire == "anthropic" else f"{origin}/v1"


def client(wire, origin, **settings):
    kind = anthropic.AsyncAnthropic if wire == "anthropic" else openai.AsyncOpenAI
    settings = {"max_retries": 0, "timeout": 10} | settings
    return kind(base_url=base_url(wire, origin), api_key="worker-dummy", **settings)


async def ask(wire, origin, *, stream=False, usage=True, **settings):
    async with client(wire, origin, **settings) as sdk:
        if wire == "anthropic":
            return await _ask_anthropic(sdk, stream)
        if wire == "responses":
            return await _ask_responses(sdk, stream)
        return await _ask_openai(sdk, stream, usage)


async def _ask_responses(sdk, stream):
    pieces = []
    if stream:
        async with sdk.responses.stream(model="m", input=HELLO) as events:
            seen = [event async for event in events]
        pieces = [e.delta for e in seen if e.type == "response.output_text.delta"]
        if not (reply := getattr(seen[-1], "response", None)):
            return Heard("".join(pieces), [], None, None, pieces)
    else:
        reply = await sdk.responses.create(model="m", input=HELLO)
    calls = [
        (item.call_id, item.name, json.loads(item.arguments))
        for item in reply.output
        if item.type == "function_call"
    ]
    usage = reply.usage and (reply.usage.input_tokens, reply.usage.output_tokens)
    return Heard(reply.output_text, calls, reply.status, usage, pieces)


async def _ask_anthropic(sdk, stream):
    request, pieces = {"model": "m", "max_tokens": 99, "messages": HELLO}, []
    if stream:
        async with sdk.messages.stream(**request) as events:
            pieces = [piece async for piece in events.text_stream]
            message = await events.get_final_message()
    else:
        message = await sdk.messages.create(**request)
    text = "".join(block.text for block in message.content if block.type == "text")
    calls = [(b.id, b.name, b.input) for b in message.content if b.type == "tool_use"]
    usage = (message.usage.input_tokens, message.usage.output_tokens)
    return Heard(text, calls, message.stop_reason, usage, pieces)


async def _ask_openai(sdk, stream, usage):
    request, pieces = {"model": "m", "messages": HELLO}, []
    if stream:
        request |= {"stream_options": {"include_usage": True}} if usage else {}
        async with sdk.chat.completions.stream(**request) as events:
            pieces = [e.delta async for e in events if e.type == "content.delta" and e.delta]
            reply = events.current_completion_snapshot
    else:
        reply = await sdk.chat.completions.create(**request)
    choice = reply.choices[0]
    calls = [
        (call.id, call.function.name, json.loads(call.function.arguments))
        for call in choice.message.tool_calls or ()
    ]
    counts = reply.usage and (reply.usage.prompt_tokens, reply.usage.completion_tokens)
    return Heard(choice.message.content or "", calls, choice.finish_reason, counts, pieces)

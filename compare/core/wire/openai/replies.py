"""Write the stand-in's replies as OpenAI does."""

from collections.abc import Iterator
from dataclasses import replace
from secrets import token_hex
from time import time

from compare.core.evidence.messages import Completion, JsonObject, Prompt, Text, ToolCall
from compare.core.wire.answers import Usage
from compare.core.wire.arguments import argument_text
from compare.core.wire.reading import Problem
from compare.core.wire.sse import event, pieces

OVERLOADED = 503
_FINISH_REASONS = {
    "end": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}
_ERROR_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


def as_sent(completion: Completion, prompt: Prompt) -> Completion:
    """The completion as this wire can carry it: one text, then the calls, and no thinking."""
    text = [Text(completion.text)] if completion.text else []
    calls = [replace(call, id=call.id or f"call_{token_hex(12)}") for call in completion.calls]
    return Completion((*text, *calls), completion.stop)


def body(completion: Completion, prompt: Prompt, usage: Usage) -> JsonObject:
    calls = [_call(call, argument_text(call)) for call in completion.calls]
    message: JsonObject = {
        "role": "assistant",
        "content": completion.text or (None if calls else ""),
        "refusal": None,
        "annotations": [],
    }
    if calls:
        message["tool_calls"] = calls
    choice = _choice(_FINISH_REASONS.get(completion.stop or ""), message=message)
    return _envelope("chat.completion", prompt) | {"choices": [choice], "usage": _usage(usage)}


def stream(
    completion: Completion, prompt: Prompt, usage: Usage, request: JsonObject
) -> Iterator[str]:
    """With no stop reason, the stream just ends after the last delta."""
    envelope = _envelope("chat.completion.chunk", prompt)

    def chunk(delta: JsonObject, finish_reason: str | None = None) -> str:
        return event(envelope | {"choices": [_choice(finish_reason, delta=delta)]})

    only_calls = completion.calls and not completion.text
    yield chunk({"role": "assistant", "content": None if only_calls else "", "refusal": None})
    for piece in pieces(completion.text):
        yield chunk({"content": piece})
    for index, call in enumerate(completion.calls):
        yield chunk({"tool_calls": [{"index": index, **_call(call, "")}]})
        for piece in pieces(argument_text(call)):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    if completion.stop:
        yield chunk({}, _FINISH_REASONS[completion.stop])
        if wants_usage(request):
            yield event(envelope | {"choices": [], "usage": _usage(usage)})
        yield "data: [DONE]\n\n"


def wants_usage(request: JsonObject) -> bool:
    options = request.get("stream_options")
    return isinstance(options, dict) and bool(options.get("include_usage"))


def error_body(status: int, problem: Problem) -> JsonObject:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": problem.message,
            "type": "requests" if status == 429 else kind,
            "param": problem.param,
            "code": problem.code or _ERROR_CODES.get(status),
        }
    }


def error_event(problem: Problem, position: int = 0) -> str:
    return event(error_body(OVERLOADED, problem))


def _envelope(kind: str, prompt: Prompt) -> JsonObject:
    return {
        "id": f"chatcmpl-{token_hex(12)}",
        "object": kind,
        "created": int(time()),
        "model": prompt.model,
    }


def _choice(finish_reason: str | None, **content: JsonObject) -> JsonObject:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _call(call: ToolCall, text: str) -> JsonObject:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": text}}


def _usage(usage: Usage) -> JsonObject:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": 0},
        "completion_tokens_details": {"reasoning_tokens": 0},
    }

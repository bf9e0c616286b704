"""The threads that Anthropic keeps. The SDK's `tool_runner` uses one by default."""

from contextlib import suppress
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.anthropic.replies import AnthropicAnswer, block_of
from compare.core.wire.kept import Store
from compare.core.wire.reading import Problem

_SENT_ONCE = ("system", "tools")


class ThreadStore(Store):
    """A history is the fields that only a thread's first request has, and then its messages."""

    def history(self, body: JsonObject) -> list[Any] | Problem | None:
        thread, sent = body.get("thread"), body.get("messages")
        if not (isinstance(thread, dict) and thread.get("type") == "continue"):
            return None
        if (before := self.recall(previous := thread.get("previous_message_id"))) is None:
            # On this code the SDK starts a new thread, with the whole history.
            message = f"No thread ends in the message {previous}."
            return Problem(message, "thread", "thread_not_found", 404)
        return before + (sent if isinstance(sent, list) else [])

    def keeps(self, body: JsonObject) -> bool:
        return bool(body.get("thread"))

    def keep(self, body: JsonObject, history: list[Any] | None, *sent: Any) -> None:
        if not self.keeps(body):
            return
        answer = AnthropicAnswer()
        with suppress(LookupError, TypeError, ValueError, AttributeError):  # It is no reply.
            is_stream = sent[0]["type"] == "message_start"
            for data in sent:
                (answer.take_event if is_stream else answer.take_body)(data)
            first = {name: body[name] for name in _SENT_ONCE if name in body}
            said = {"role": "assistant", "content": list(map(block_of, answer.completion().parts))}
            message = sent[0]["message"] if is_stream else sent[0]
            self.put(message["id"], [*(history or [first, *body["messages"]]), said])

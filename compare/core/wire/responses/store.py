"""The responses, items and conversations that OpenAI keeps."""

from secrets import token_hex
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.kept import Store
from compare.core.wire.reading import Problem
from compare.core.wire.responses.requests import ID_PREFIXES, input_items


class ResponseStore(Store):
    """A response's id stands for all that it was given and all that it said."""

    def history(self, body: JsonObject) -> list[Any] | Problem | None:
        previous, sent = body.get("previous_response_id"), input_items(body)
        conversation = _conversation(body)
        if not (previous or conversation or any(map(_is_reference, sent))):
            return None
        whole = self.recall(previous or conversation) if previous or conversation else []
        if whole is None and previous:
            message = f"Previous response with id '{previous}' not found."
            return Problem(message, "previous_response_id", "previous_response_not_found")
        if whole is None:
            return Problem(f"Conversation with id '{conversation}' not found.", status=404)
        for item in sent:
            found = self.recall(item.get("id")) if _is_reference(item) else [item]
            if found is None:
                return Problem(f"Item with id '{item.get('id')}' not found.", "input", status=404)
            whole += found
        return whole

    def keeps(self, body: JsonObject) -> bool:
        return body.get("store") is not False

    def keep(self, body: JsonObject, history: list[Any] | None, *sent: Any) -> None:
        response = sent[-1].get("response", sent[-1]) if isinstance(sent[-1], dict) else None
        if not (self.keeps(body) and isinstance(response, dict)):
            return
        if isinstance(output := response.get("output"), list):
            given = input_items(body) if history is None else history
            for item in output:
                if isinstance(item, dict):
                    self.put(item.get("id"), [item])
            self.put(response.get("id"), given + output)
            self.put(f"whole {response.get('id')}", [response])
            # Another request may have added to the conversation meanwhile.
            if (so_far := self.recall(conversation := _conversation(body))) is not None:
                added = given[len(given) - len(input_items(body)) :] + output
                self.put(conversation, so_far + [as_listed(item) for item in added])

    def response(self, id: str) -> JsonObject | None:
        return next(iter(self.recall(f"whole {id}") or ()), None)


def as_listed(item: JsonObject) -> JsonObject:
    """As a conversation holds it: with an id and a type, and a message's text in parts."""
    kind = str(item.get("type") or "message")
    new_id = f"{ID_PREFIXES.get(kind, 'item')}_{token_hex(24)}"
    item = item | {"type": kind, "id": item.get("id") or new_id}
    if isinstance(text := item.get("content"), str):
        part = "output_text" if item.get("role") == "assistant" else "input_text"
        return item | {"content": [{"type": part, "text": text}]}
    return item


def _conversation(body: JsonObject) -> Any:
    named = body.get("conversation")
    return named.get("id") if isinstance(named, dict) else named


def _is_reference(item: Any) -> bool:
    return isinstance(item, dict) and (item.get("type") == "item_reference" or set(item) == {"id"})


KEPT = ResponseStore()
"""One for the process: like a provider's, it outlives any worker and any session."""

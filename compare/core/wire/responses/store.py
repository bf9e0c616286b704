"""What a Responses server keeps, so that a request can name its history and not send it."""

import json
from collections import OrderedDict
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.reading import Problem
from compare.core.wire.responses.requests import input_items

MAX_KEPT_CHARS = 64 * 2**20


class ResponseStore:
    """Items by id: a response's id stands for all that it was given and all that it said.

    Past the limit, what was used longest ago is forgotten.
    """

    def __init__(self, limit: int = MAX_KEPT_CHARS) -> None:
        self._room = limit
        self._kept: OrderedDict[str, str] = OrderedDict()

    def history(self, body: JsonObject) -> list[Any] | Problem | None:
        """The request's whole input. None if it names nothing that is kept here."""
        previous, sent = body.get("previous_response_id"), input_items(body)
        if not previous and not any(map(_is_reference, sent)):
            return None
        whole = self._recall(previous) if previous else []
        if whole is None:
            message = f"Previous response with id '{previous}' not found."
            return Problem(message, "previous_response_id", "previous_response_not_found")
        for item in sent:
            found = self._recall(item.get("id")) if _is_reference(item) else [item]
            if found is None:
                return Problem(f"Item with id '{item.get('id')}' not found.", "input", status=404)
            whole += found
        return whole

    def keep(self, body: JsonObject, history: list[Any] | None, last: Any) -> None:
        """`last` is the reply's body, or the last event of its stream."""
        response = last.get("response", last) if isinstance(last, dict) else None
        if body.get("store") is False or not isinstance(response, dict):
            return
        if isinstance(output := response.get("output"), list):
            given = input_items(body) if history is None else history
            for item in output:
                if isinstance(item, dict):
                    self._put(item.get("id"), [item])
            self._put(response.get("id"), given + output)

    def _recall(self, key: Any) -> list[Any] | None:
        if not isinstance(key, str) or key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return list(json.loads(self._kept[key]))

    def _put(self, key: Any, items: list[Any]) -> None:
        if isinstance(key, str):
            self._room += len(self._kept.pop(key, ""))
            self._kept[key] = json.dumps(items)
            self._room -= len(self._kept[key])
            while self._room < 0:
                self._room += len(self._kept.popitem(last=False)[1])


def _is_reference(item: Any) -> bool:
    return isinstance(item, dict) and (item.get("type") == "item_reference" or set(item) == {"id"})


KEPT = ResponseStore()
"""One for the process: like a provider's, it outlives any worker and any session."""

"""What a server keeps, so that a request can name its history and not send it."""

import json
from abc import ABC, abstractmethod
from collections import OrderedDict
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.reading import Problem

MAX_KEPT_CHARS = 64 * 2**20


class Store(ABC):
    """Lists by id. Past the limit, what was used longest ago is forgotten."""

    def __init__(self, limit: int = MAX_KEPT_CHARS) -> None:
        self._room = limit
        self._kept: OrderedDict[str, str] = OrderedDict()

    @abstractmethod
    def history(self, body: JsonObject) -> list[Any] | Problem | None:
        """The request's whole input. None if it names nothing that is kept here."""

    @abstractmethod
    def keeps(self, body: JsonObject) -> bool:
        """Whether the request asks for its reply to be kept."""

    @abstractmethod
    def keep(self, body: JsonObject, history: list[Any] | None, *sent: Any) -> None:
        """`sent` is the reply's body, or the events of its stream."""

    def recall(self, key: Any) -> list[Any] | None:
        if not isinstance(key, str) or key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return list(json.loads(self._kept[key]))

    def put(self, key: Any, items: list[Any]) -> None:
        if isinstance(key, str):
            self.forget(key)
            self._kept[key] = json.dumps(items)
            self._room -= len(self._kept[key])
            while self._room < 0:
                self._room += len(self._kept.popitem(last=False)[1])

    def forget(self, key: str) -> None:
        self._room += len(self._kept.pop(key, ""))

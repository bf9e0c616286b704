"""The ids that the real tools gave, for later calls to use in place of the recorded ones."""

import re
from collections.abc import Iterator
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.testing.recordings.tool_results import WORD, content, is_figure, words


class Renames:
    def __init__(self) -> None:
        self._new: dict[str | float, JsonObject] = {}
        """By recorded value, then by its key. An id has no key, as it is the same anywhere."""

    def learn(self, found: str, recorded: str) -> None:
        for key, old, new in _changed("", content(recorded), content(found)):
            self._new.setdefault(old, {})[key] = new

    def update(self, other: "Renames") -> None:
        self._new |= other._new

    def applied(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self.applied(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.applied(item, name) for item in value]
        if isinstance(value, bool) or not self._new:
            return value
        for key, new in self._new.get(value, {}).items():
            if name.endswith(key):
                return new
        return WORD.sub(self._in_a_sentence, value) if isinstance(value, str) else value

    def _in_a_sentence(self, word: re.Match[str]) -> str:
        return str(self._new.get(word[0], {}).get("", word[0]))


def _changed(key: str, then: Any, now: Any) -> Iterator[tuple[str, str | float, Any]]:
    if then == now:
        return
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then:
            yield from _changed(str(name), then[name], now.get(name))
    elif isinstance(then, list) and isinstance(now, list):
        for old, new in zip(then, now, strict=False):
            yield from _changed(key, old, new)
    elif isinstance(now, str) and (isinstance(then, dict | list) or not key or " " in str(then)):
        was, found = (list(filter(is_figure, words(text))) for text in (str(then), now))
        pairs = zip(was, found, strict=True) if len(was) == len(found) else ()
        yield from (("", old, new) for old, new in pairs if old != new and len(old) > 2)
        if key and isinstance(then, str):
            yield key, then, now
    elif isinstance(then, str) and isinstance(now, str):
        yield "" if is_figure(then) and len(then) > 2 else key, then, now
    elif key and type(then) in (int, float) and type(now) in (int, float):
        yield key, then, now

"""The stand-in's prompt cache: how many of a request's tokens a provider would read and write.

Each wire's `caching` module says where its provider looks and where it writes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from compare.core.evidence.messages import JsonObject
from compare.core.wire.tokens import CHARS_PER_TOKEN, PER_MESSAGE

_MAX_ENTRIES = 100_000
_PER_BLOCK = PER_MESSAGE * CHARS_PER_TOKEN


@dataclass
class Prefixes:
    """A request as the provider's cache sees it: one prefix for each block, the shortest first."""

    minimum: int
    """A prefix of fewer tokens is not kept."""
    keys: list[int] = field(default_factory=list)
    chars: list[int] = field(default_factory=list)
    reads: Sequence[int] = ()
    """The prefixes that are looked up, the longest first."""
    writes: dict[int, float] = field(default_factory=dict)
    """The prefixes that are kept, and for how many seconds."""
    is_asked: bool = False
    """The request itself asks for caching."""
    step: int = 1
    """What is read is rounded down to a multiple of this."""
    reports_writes: bool = True
    _key: int = 0
    _chars: int = 0

    def depend_on(self, body: JsonObject, *settings: str) -> None:
        """A change in one of these spoils every prefix from here on."""
        self._key = hash((self._key, repr([body.get(name) for name in settings])))

    def add(self, label: object, text: str, framing: int = _PER_BLOCK) -> None:
        """`label` is what sets the block apart besides its text, such as its role and its id."""
        self._key = key = hash((self._key, label, text))
        self._chars = chars = self._chars + len(text) + framing
        self.keys.append(key)
        self.chars.append(chars)

    @property
    def last(self) -> int:
        return len(self.keys) - 1

    def extends(self, earlier: "Prefixes") -> bool:
        return not earlier.keys or earlier.keys[-1] in self.keys


def blocks_of(content: Any) -> list[JsonObject]:
    """A string is the same to a provider as one block of text."""
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if content else []


class PromptCache:
    def __init__(self) -> None:
        self._kept: dict[int, tuple[int, float, float]] = {}
        """By key: the tokens, the lifetime and the last use."""

    def use(self, prefixes: Prefixes, total: int) -> tuple[int, int]:
        """The tokens read and the tokens written, of a request that has `total`."""
        if total < prefixes.minimum or not prefixes.keys:
            return 0, 0
        # The tokens that open the reply follow the last block, and so are never cached.
        now, most, read, reached = monotonic(), total - PER_MESSAGE, 0, 0
        kept, keys, chars = self._kept, prefixes.keys, prefixes.chars
        for at in prefixes.reads:
            if (entry := kept.get(keys[at])) and now - entry[2] < entry[1]:
                kept[keys[at]] = (entry[0], entry[1], now)
                read, reached = min(entry[0], most), chars[at]
                break
        if len(kept) > _MAX_ENTRIES:
            kept = self._kept = dict(list(kept.items())[_MAX_ENTRIES // 2 :])
        longest, rest = read, chars[-1] - reached
        for at, lifetime in prefixes.writes.items():
            if chars[at] > reached:
                tokens = read + (most - read) * (chars[at] - reached) // rest
            elif entry := kept.get(keys[at]):
                tokens = entry[0]
            else:
                tokens = read * chars[at] // reached
            if tokens >= prefixes.minimum:
                kept[keys[at]] = (tokens, lifetime, now)
                longest = max(longest, min(tokens, most))
        return read - read % prefixes.step, longest - read if prefixes.reports_writes else 0

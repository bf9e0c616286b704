"""Reads a statement for Postgres: what it may write to, and with which values."""

import contextlib
import hashlib
import re
import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice, pairwise
from uuid import UUID

from compare.testing.services.requests import kept, text_of, without_secrets

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?P<token>[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"
    |(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)|\$\d+|\d+\.?\d*|\w[\w$]*|\S)""",
    re.DOTALL | re.VERBOSE,
)
_VALUE = re.compile(r"[eE]?'|\$|\d|(true|false)$")
_CHANGE = re.compile(
    r"\b(insert|merge) into (?:only )?(\S+)|\b(delete) from (?:only )?(\S+)"
    r"|(?<!do )\b(update) (?:only )?(\S+) (?:as )?(?:\S+ )?set\b"
    r"|^(copy) (\S+) (?:\([^)]*\) )?from\b"
)
_CALLED = re.compile(r"(?:\b(?:from|join) (?:\w+\.)?|\b(?=[\w$]+ \())(?=([\w$]+))")
"""A function, or what may be a view."""
_RUNS_QUERIES = ("select", "with", "values", "(", "copy", "insert", "update", "delete", "merge")
_MOST_FIELDS = 500


@dataclass(frozen=True)
class Statement:
    tokens: Sequence[str] = ()
    """Names are in lower case, and there are no comments."""
    parameters: Sequence[str | None] = ()

    @property
    def words(self) -> str:
        """Without its values, so that no text of a user's is taken for SQL."""
        words = ("?" if _VALUE.match(token) else token.strip('"') for token in self.tokens)
        return " ".join(words).replace(" . ", ".")

    def write(self, functions: Collection[str]) -> tuple[str, str, bool] | None:
        """Its verb, what it writes to, and whether the server's row count is the whole truth.

        `functions` are the functions and views that may write.
        """
        words = re.sub(
            r"^explain (?=(\( [^)]*)?analy[sz]e)(\([^)]*\) |\w+ (verbose )?)", "", self.words
        )
        verb, _, rest = words.partition(" ")
        if verb in ("call", "do", "notify", "execute"):
            return verb.upper(), "block" if verb == "do" else rest.partition(" ")[0], False
        if verb not in _RUNS_QUERIES:
            return None
        called = [name for name in _CALLED.findall(words.lower()) if name in functions]
        if changes := [list(filter(None, found)) for found in _CHANGE.findall(words)]:
            (change, table), *others = changes
            is_plain = self.tokens[0] == change and not others and not set(called) - {table}
            return change.upper(), "+".join(table for _, table in changes), is_plain
        return ("SELECT", called[0], False) if called else None

    def fields(self) -> dict[str, str]:
        """Each value under its column's name, where the statement shows that."""
        fields: dict[str, str] = {}
        for column, token in islice(self._values(), _MOST_FIELDS):
            if re.fullmatch(r"\$\d+", token):
                value = next(iter(self.parameters[int(token[1:]) - 1 :]), None)
            elif self.tokens[0] == "do":  # Its code may hold anything, a password too.
                value = hashlib.sha256(token.encode()).hexdigest()[:12]
            else:
                value = re.sub(r"(?s)^[eE]?'(.*)'$", r"\1", token).replace("''", "'")
            if value is not None:
                name = f"{len(fields) + 1}.{column}" if column in fields else column
                fields[name] = kept(column, without_secrets(value))
        return fields

    def _values(self) -> Iterator[tuple[str, str]]:
        listed = re.search(r"insert into [^(]*\( ([^)]*) \) values", self.words)
        columns = listed[1].split(" , ") if listed else []
        column, depth, place, rows_at = "value", 0, 0, None
        for before, token in pairwise(["", *self.tokens]):
            depth += (token in ("(", "[")) - (token in (")", "]"))
            if token == "values":
                rows_at = depth
            elif depth == rows_at:
                place, rows_at = 0, depth if token in (")", ",") else None
            elif token == "," and depth - 1 == rows_at:
                place += 1
            elif token == "=" and before[:1] not in "<>!:":
                column = before.strip('"')
            if _VALUE.match(token):
                yield columns[place] if rows_at is not None and columns[place:] else column, token


def statements_in(text: str) -> list[Statement]:
    found: list[list[str]] = [[]]
    for token in filter(None, (match["token"] for match in _TOKEN.finditer(text))):
        if token == ";":
            found.append([])
        else:
            found[-1].append(token if token[-1] in "'\"$" else token.lower())
    return [Statement(tokens) for tokens in found if tokens]


def _integer(data: bytes) -> int:
    return int.from_bytes(data, signed=True)


def _numeric(data: bytes) -> Decimal:
    _, weight, sign, scale, *digits = struct.unpack(f"!hhHh{len(data) // 2 - 4}h", data)
    parts = (digit * Decimal(10_000) ** (weight - at) for at, digit in enumerate(digits))
    return round(Decimal(sum(parts)) * (-1 if sign else 1), int(scale))


_EPOCH = datetime(2000, 1, 1)
_BINARY: dict[int, Callable[[bytes], object]] = {
    16: lambda data: text_of(data == b"\1"),
    **dict.fromkeys((20, 21, 23), _integer),
    700: lambda data: f"{struct.unpack('!f', data)[0]:g}",
    701: lambda data: text_of(struct.unpack("!d", data)[0]),
    1082: lambda data: (_EPOCH + timedelta(_integer(data))).date(),
    **dict.fromkeys((1114, 1184), lambda data: _EPOCH + timedelta(microseconds=_integer(data))),
    1700: _numeric,
    2950: lambda data: UUID(bytes=data),
    3802: lambda data: data[1:].decode(),
}
"""By the type's OID."""


def binary_text(data: bytes, oid: int) -> str:
    """A parameter that was sent in binary, as it would read in text."""
    with contextlib.suppress(ValueError, ArithmeticError, struct.error):
        if "\0" not in (text := str(_BINARY.get(oid, bytes.decode)(data))):
            return text
    return data.hex()

"""Reads JSON a value at a time, so that a file of any size needs one conversation's memory.

The values are parsed by `json`. Streaming parsers refuse the NaN and the long integers that Python
programs write, name no line in an error, and cannot go on after one.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from compare.core.system import archives
from compare.shared.encodings import encoding_of
from compare.shared.errors import InputError
from compare.testing.recordings.recording import unknown_shape

MAX_FILE_BYTES = 1 << 30
MAX_VALUE_CHARS = 32 << 20
_CHUNK = 1 << 16
_SAMPLE_BYTES = 1 << 18
_LONGEST_TOKEN = 64
"""A value or an error this near the buffer's end may only be cut short by the buffer."""
_SPACE = re.compile(r"[\s\ufeff]*")
_NEXT_RECORD = re.compile(r"\n(?=[\[{])")
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NOT_TEXT = "binary, or UTF-16 with no byte order mark"
_decode = json.JSONDecoder().raw_decode


class BadJson(Exception):
    """The text is not JSON from here on."""


class JsonStream:
    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at = "", 0
        self._lines_dropped = self._chars_read = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> bool:
        found = self.peek() == expected
        self._at += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
                self._check_length(end)
                if end < len(self._text) - _LONGEST_TOKEN or not self._read_more():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                near_end = error.pos >= len(self._text) - _LONGEST_TOKEN
                maybe_cut = near_end or "Unterminated" in error.msg
                self._check_length(len(self._text) if maybe_cut else error.pos)
                if not maybe_cut or not self._read_more():
                    why = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self._bad(f"not valid JSON ({why})", error.pos) from None
            except (RecursionError, ValueError):
                raise self._bad("nested too deeply, or a number too long") from None

    def items(self) -> Iterator[Any]:
        """The values of the array that starts here."""
        for _ in self._between("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """The keys of the object that starts here. The caller reads each key's value."""
        for _ in self._between("{", "}"):
            if self.peek() != '"':
                raise self._bad("not valid JSON (expecting a name in double quotes)")
            key = self.value()
            self._expect(":")
            yield key

    def skip(self) -> None:
        for _ in self.items() if self.peek() == "[" else [self.value()]:
            pass

    def lines(self) -> Iterator["JsonStream"]:
        """The remaining lines that are not blank, each as a stream that ends with its line."""
        while self.peek():
            while (end := self._text.find("\n", self._at)) < 0:
                if not self._read_more():
                    end = len(self._text)
                    break
            line = JsonStream(io.StringIO(), self._path)
            line._text, line._lines_dropped = self._text[self._at : end], self.line() - 1
            self._drop_until(end)
            yield line

    def skip_to_next_record(self, began: int) -> None:
        """After bad JSON in a record that began on that line, go to a line that opens another."""
        if self.line() > began and self._text[self._at - 1 : self._at + 1] in ("\n{", "\n["):
            return
        while not (found := _NEXT_RECORD.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - 1)
            if not self._read_more():
                self._at = len(self._text)
                return
        self._at = found.end()

    def line(self, at: int | None = None) -> int:
        return self._lines_dropped + self._text.count("\n", 0, self._at if at is None else at) + 1

    def _between(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.take(closing):
            return
        yield
        while not self.take(closing):
            self._expect(",")
            yield

    def _expect(self, character: str) -> None:
        if not self.take(character):
            raise self._bad(f"not valid JSON (expecting '{character}')")

    def _check_length(self, end: int) -> None:
        if end - self._at > MAX_VALUE_CHARS:
            raise self._bad(f"one value is over the limit of {MAX_VALUE_CHARS >> 20} MB")

    def _bad(self, why: str, at: int | None = None) -> BadJson:
        return BadJson(f"line {self.line(at)}: {why}")

    def _read_more(self) -> bool:
        # Doubling keeps the retries on one long value linear in its length.
        more = self._file.read(max(_CHUNK, len(self._text) - self._at))
        if not more:
            return False
        self._chars_read += len(more)
        if self._chars_read > MAX_FILE_BYTES:
            raise _too_large(self._path)
        self._drop_until(self._at)
        self._text += more
        return True

    def _drop_until(self, end: int) -> None:
        self._lines_dropped += self._text.count("\n", 0, end)
        self._text, self._at = self._text[end:], 0


@contextmanager
def open_json(path: Path) -> Iterator[JsonStream]:
    """The file may be compressed with gzip or xz, and its opening shows its encoding."""
    if not path.is_file():
        what = "is not a plain file" if path.exists() else "does not exist"
        raise InputError(f"{path} {what}; name a JSON or JSON Lines file of conversations")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise _too_large(path)
    try:
        with archives.open_unpacked(path) as file:
            sample = file.read(_SAMPLE_BYTES)
            if b"\0" in sample and not sample.startswith(_WIDE_MARKS):
                raise InputError(f"{path} cannot be read: {unknown_shape(_NOT_TEXT)}")
            encoding = encoding_of(_whole_characters(sample))
            file.seek(0)
            yield JsonStream(io.TextIOWrapper(file, encoding), path)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in one encoding; save it as UTF-8 JSON") from None
    except archives.DAMAGE as error:
        raise InputError(f"{path} is a damaged archive ({error}); copy it again") from None


def _whole_characters(sample: bytes) -> bytes:
    """A sample that ends inside a character would rule its own encoding out."""
    end = len(sample)
    while len(sample) == _SAMPLE_BYTES and not sample[end - 4 : end].isascii():
        end -= 4
    return sample[:end]


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is over the limit of 1 GiB a file; split it")

"""What libraries work out once in each process: a cold run notes it, and the parent does it ahead.

OpenAI's and Anthropic's SDKs build a validator and read the hints of each type when they first meet
it, and `re` compiles each pattern. That is up to half of a forked run. All three depend on nothing
but their arguments. Other caches may hold a client or a setting, so they are left alone.
"""

import gc
import io
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, get_origin

_OF_AN_SDK = ("_models", "_utils._transform", "_utils._typing")
_CACHED = type(cache(len))
_Place = tuple[str, str, int]
"""A module, an `Annotated` alias in it, and one of the alias's notes."""


class _Writer(pickle.Pickler):
    def __init__(self, file: io.BytesIO, places: dict[int, _Place]) -> None:
        super().__init__(file)
        self._places = places

    def persistent_id(self, obj: object) -> _Place | None:
        """A copy of an alias's note would not equal it, so the cache would never be hit."""
        return self._places.get(id(obj))


class _Reader(pickle.Unpickler):
    def find_class(self, module_name: str, global_name: str) -> Any:
        """Imports nothing, since the class may be the user's own."""
        return vars(sys.modules[module_name])[global_name]

    def persistent_load(self, pid: _Place) -> object:
        return self.find_class(*pid[:2]).__metadata__[pid[2]]


def noted() -> list[str]:
    """Each call that a cache holds, pickled."""
    sdks = [
        n.removesuffix("_base_client") for n in list(sys.modules) if n.endswith("._base_client")
    ]
    places, calls = dict(_places(tuple(sdks))), []
    for call in _calls(sdks):
        with suppress(Exception):
            _Writer(file := io.BytesIO(), places).dump(call)
            calls.append(file.getvalue().hex())
    return calls


def repeat(calls: list[str]) -> None:
    for call in calls:
        with suppress(Exception):  # The fork then works it out, as it would have.
            module, name, given, named = _Reader(io.BytesIO(bytes.fromhex(call))).load()
            vars(sys.modules[module])[name](*given, **named)


def _calls(sdks: list[str]) -> Iterator[tuple[str, str, tuple[Any, ...], dict[str, Any]]]:
    for key in list(getattr(re, "_cache", ())):
        yield "re", "compile", key[1:], {}
    for module in (sdk + name for sdk in sdks for name in _OF_AN_SDK if sdk + name in sys.modules):
        for name, function in list(vars(sys.modules[module]).items()):
            held = gc.get_referents(function) if type(function) is _CACHED else ()
            for key in [k for one in held if type(one) is dict for k in one if type(k) is tuple]:
                # In a cache's key, a bare object stands before the names and their values.
                at = next((at for at, one in enumerate(key) if type(one) is object), len(key))
                named = dict(zip(key[at + 1 :: 2], key[at + 2 :: 2], strict=False))
                yield module, name, key[:at], named


def _places(sdks: tuple[str, ...]) -> Iterator[tuple[int, _Place]]:
    for module in [name for name in list(sys.modules) if name.startswith(sdks)]:
        for name, alias in list(vars(sys.modules[module]).items()):
            if type(alias).__module__ == "typing" and get_origin(alias) is Annotated:
                yield from ((id(n), (module, name, at)) for at, n in enumerate(alias.__metadata__))

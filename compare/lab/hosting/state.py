"""The `--state` folder: for each impl, its airline and whatever its framework saves."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compare.core.system.files import exclusive, write_whole
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import ENGINES, Variant
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS

FORMAT = 1
DURABLE_FORMAT = 2
"""Of a folder whose threads an engine keeps. A release that knows no engines would miss them."""
AIRLINE = "airline.sqlite"
THREADS = "threads"
_MARKER = "state.json"
_IN_USE = "in-use"


def thread_name(given: str) -> str:
    """Any text names a thread; impls get a form that is safe in a file name and a URL."""
    if not given.strip():
        raise InputError("--thread is empty; give the conversation a name")
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", given):
        return given
    readable = re.sub(r"[^a-z0-9]+", "-", given.lower()).strip("-")[:40] or "thread"
    return f"{readable}-{hashlib.sha256(given.encode(errors='replace')).hexdigest()[:12]}"


@contextlib.contextmanager
def holding(folder: Path, thread: str) -> Iterator[None]:
    """One command at a time talks on a thread, or a yes could answer an offer it never saw.

    The system drops the lock when its holder ends, even by a kill.
    """
    _check_is_folder(folder.parent)
    in_use = InputError(
        f"thread {thread} of {folder} is in use by another command; "
        "end that one, or choose another --thread"
    )
    with exclusive(folder / _IN_USE / thread, refusal=in_use):
        yield


def _check_is_folder(state: Path) -> None:
    if state.exists() and not state.is_dir():
        raise InputError(f"--state {state} is a file; name a folder")


def claim(state: Path, impl: Impl, variant: Variant) -> Path:
    """Return the impl's folder, once it is known that its threads can be read this way."""
    _check_is_folder(state)
    folder = state / impl.name
    wanted = {"wire": variant.wire, "pattern": variant.pattern}
    engine = {"durable": variant.as_run_by(impl).durable, "temporal": variant.temporal_address}
    if (stored := stored_settings(folder)) is None:
        marker = {"format": DURABLE_FORMAT, **engine} if engine["durable"] else {"format": FORMAT}
        write_whole(folder / _MARKER, json.dumps(marker | wanted).encode())
    elif clash := [key for key in wanted if stored.get(key) != wanted[key]]:
        raise InputError(
            f"{folder} was saved with the {stored.get(clash[0])} {clash[0]}; "
            f"use that {clash[0]} or another --state folder"
        )
    elif _engine_flags(stored) != _engine_flags(engine):
        raise InputError(
            f"{folder} was saved {_engine_flags(stored)}, and its threads can be read only that "
            "way; run it so, or use another --state folder"
        )
    return folder


def _engine_flags(settings: dict[str, Any]) -> str:
    engine, address = settings.get("durable"), settings.get("temporal")
    if engine == "temporal":
        server = f"--temporal {address}" if address else "and no --temporal"
        return f"with --durable temporal {server}"
    return f"with --durable {engine}" if engine else "without --durable"


def stored_settings(folder: Path) -> dict[str, Any] | None:
    """The wire, pattern and engine that an impl's folder was saved with, or None if it is new."""
    marker = folder / _MARKER
    if not marker.exists():
        return None
    try:
        stored = dict(json.loads(marker.read_bytes()))
        newer = stored["format"] > DURABLE_FORMAT
        if not newer and (stored["wire"] not in PROVIDERS or not stored["pattern"]):
            raise ValueError(stored)
        if stored["format"] == DURABLE_FORMAT and (
            stored["durable"] not in ENGINES or not isinstance(stored["temporal"], str)
        ):
            raise ValueError(stored)
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{marker} is damaged; restore it or use another --state folder") from None
    if newer:
        raise InputError(f"{folder} was written by a newer release; upgrade compare")
    return stored

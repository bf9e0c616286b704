"""Sets an impl up for a passenger: the airline, the model, a worker and a session.

A damaged `--state` folder is refused here, before a passenger's message can act on it.
"""

import contextlib
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from compare.core.processes.watchdog import Stalled
from compare.core.system import paths
from compare.core.wire.provider import Provider
from compare.core.wire.standin import StandIn
from compare.lab.airline.desk import AirlineDesk
from compare.lab.airline.standin.policy import respond
from compare.lab.hosting import state
from compare.lab.hosting.host import Host
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker, WorkerError
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.shared.airline.catalog import Catalog, load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.errors import InputError
from compare.shared.protocol import Wire
from compare.shared.spec import MAX_MESSAGE_CHARS, Payments

if TYPE_CHECKING:
    from compare.lab.airline.retrieval.library import Library

_SMALLEST_PAGE = 512
"""A whole SQLite file is a multiple of this many bytes."""


@dataclass(frozen=True)
class AirlineSetup:
    """What all the impls of one command have in common."""

    variant: Variant
    catalog: Catalog
    library: "Library | None" = None
    base_url: str | None = None
    state_dir: Path | None = None
    wires: Mapping[str, Wire] = field(default_factory=dict)
    """By name, the impls that may be on another wire than the variant's."""
    payments: Payments = "idempotent"

    def of(self, impl: Impl) -> "AirlineSetup":
        """The same, on that impl's wire."""
        wire = self.wires.get(impl.name, self.variant.wire)
        return replace(self, variant=replace(self.variant, wire=wire))

    @contextlib.contextmanager
    def holding(self, impls: Sequence[Impl], thread: str) -> Iterator[None]:
        """Take the thread in each impl's state. Any refusal comes before any impl has acted."""
        with contextlib.ExitStack() as held:
            if kept_in := self.state_dir:
                for impl in impls:
                    held.enter_context(state.holding(kept_in / impl.name, thread))
                for impl in impls:
                    folder = state.claim(kept_in, impl, self.of(impl).variant)
                    elsewhere = bool(self.variant.checkpoints_url)
                    _check_airline(folder, self.catalog, threads_elsewhere=elsewhere)
            yield

    async def thread_damage(self, host: Host, session: Session, thread: str) -> str | None:
        """What to tell the user, if the impl cannot read what `--state` holds for the thread."""
        if not self.state_dir:
            return None
        blank = replace(self, state_dir=None).session(host, session.worker)
        return await thread_damage(session, thread, blank)

    @contextlib.asynccontextmanager
    async def upstream(self) -> AsyncIterator[StandIn | Provider]:
        if not self.variant.model_id:
            yield StandIn(respond)
            return
        provider = Provider.from_env(
            self.variant.wire, self.base_url, self.variant.limits.timeout_s
        )
        try:
            yield provider
        finally:
            await provider.close()

    @contextlib.asynccontextmanager
    async def session(self, host: Host, worker: Worker) -> AsyncIterator[Session]:
        folder = self.state_dir and state.claim(self.state_dir, worker.impl, self.variant)
        with contextlib.closing(
            Airline(self.catalog, folder and folder / state.AIRLINE, payments=self.payments)
        ) as airline:
            desk, threads = AirlineDesk(airline, self.library), folder and folder / state.THREADS
            async with (
                self.upstream() as upstream,
                Session(host, worker, self.variant, desk, upstream, threads) as session,
            ):
                yield session


def set_up(
    variant: Variant,
    datos: Path | None = None,
    base_url: str | None = None,
    state_dir: Path | None = None,
    embeddings: str | None = None,
) -> AirlineSetup:
    """Read and check the user's input, before any impl starts."""
    if variant.model_id:
        Provider.from_env(variant.wire, base_url)
    catalog, library = load_catalog(datos or paths.DATOS), None
    if variant.rag:
        from compare.lab.airline.retrieval.library import Library

        library = Library(datos or paths.DATOS, embeddings)
    return AirlineSetup(variant, catalog, library, base_url, state_dir)


def check_message(text: str) -> str:
    if not text.strip():
        raise InputError("the message is empty; say something")
    if len(text) > MAX_MESSAGE_CHARS:
        raise InputError(
            f"the message has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARS:,}"
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("the message is not valid UTF-8; set your terminal to UTF-8") from None
    return text


def _check_airline(folder: Path, catalog: Catalog, *, threads_elsewhere: bool) -> None:
    """A new airline beside old threads has forgotten their payments, and would charge again."""
    file, threads = folder / state.AIRLINE, folder / state.THREADS
    size = file.stat().st_size if file.exists() else None
    has_threads = threads.is_dir() and (threads_elsewhere or any(threads.iterdir()))
    if has_threads and (not size or size % _SMALLEST_PAGE):
        fault = "missing" if size is None else "cut short or damaged" if size else "empty"
        raise InputError(
            f"{file} is {fault}, so what its saved threads paid is unknown; "
            "restore it from a copy, or use another --state folder"
        )
    if size:
        Airline(catalog, file).close()


async def thread_damage(
    session: Session, thread: str, blank: contextlib.AbstractAsyncContextManager[Session]
) -> str | None:
    """What to say if the impl cannot read the thread, though it can in `blank`'s empty folder.

    Each framework stores threads in its own way, so only the impl can tell that they are whole.
    """
    if not any(session.state_dir.iterdir()):
        return None
    try:
        await session.saved(thread)
    except Stalled:
        return None
    except WorkerError as error:
        with contextlib.suppress(WorkerError, Stalled):
            async with blank as other:
                await other.saved(thread)
            return (
                f"thread {thread} in {session.state_dir} is damaged or unreadable ({error}); "
                "restore that folder from a copy, or use another --state folder"
            )
    return None

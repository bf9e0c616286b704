"""Which writes of one connection to Postgres took effect, by the server's own answers."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from compare.core.evidence.events import ServiceCall
from compare.testing.services.sql import Statement

_BOOKKEEPING = re.compile(
    r"(\w+\.)?(once_(js_)?(calls|format|old_names|effects)|checkpoint(s|_blobs|_writes|_migrations))"
)
"""The tables of our guard and of LangGraph's checkpointer."""
BY_A_TRIGGER = ", but a trigger may have written"
_CHANGES = ("INSERT", "UPDATE", "DELETE", "MERGE")
_COMMITS = re.compile(r"commit|end|prepare transaction")
_ABORTS = re.compile(r"(rollback|abort)(?!.* to )")
_BEGINS = re.compile(r"begin|start|.* and chain$")


@dataclass
class SentStatement:
    """A statement on its way."""

    statement: Statement
    call: ServiceCall | None = None
    """If it may write."""
    shows_rows: bool = False


class Transactions:
    def __init__(self, service: str, note: Callable[[ServiceCall], None]) -> None:
        self.functions = {"pg_notify"}
        """Those that may write."""
        self.triggered: set[str] = set()
        """The tables at which a statement may write though it changes no row."""
        self.awaited: deque[SentStatement] = deque()
        self.has_failed = False
        """Since the server was last ready."""
        self._service, self._note, self._is_in_block = service, note, False
        self._open: list[SentStatement] = []
        """The writes that a commit would keep, among the savepoints."""
        self._prepared: dict[str, Statement] = {}
        self._reads: set[str] = set()

    def step(self, statement: Statement) -> SentStatement:
        words, meant = statement.words, statement
        if made := re.match(r"create (?:or replace )?function (?:\S+\.)?(\S+)", words):
            self.functions.add(made[1])
        elif words.startswith("prepare ") and "as" in (tokens := statement.tokens):
            self._prepared[tokens[1]] = Statement(tokens[tokens.index("as") + 1 :])
        elif words.startswith("execute "):
            meant = self._prepared.get(statement.tokens[1], statement)
        if not (write := meant.write(self.functions)):
            self._note_read(words)
            return SentStatement(statement)
        verb, target, shows_rows = write
        if _BOOKKEEPING.fullmatch(target):
            return SentStatement(Statement())
        return SentStatement(
            statement, self._call(verb, target, statement.fields(), True), shows_rows
        )

    def committed_by(self, steps: Sequence[SentStatement], is_last: bool) -> list[ServiceCall]:
        """What these will commit, if none fails. Outside a block, the last of a batch commits."""
        kept: list[SentStatement] = []
        pending, is_in_block = list(self._open), self._is_in_block
        for step in steps:
            pending.append(step)
            if _COMMITS.match(words := step.statement.words):
                kept, pending, is_in_block = kept + pending, [], False
            elif _ABORTS.match(words):
                pending, is_in_block = [], False
            is_in_block |= bool(_BEGINS.match(words))
        if is_last and not is_in_block:
            kept += pending
        return [step.call for step in kept if step.call and not step.call.ended]

    def completed(self, tag: str) -> None:
        """`tag` is the server's word on the oldest awaited statement, such as `INSERT 0 1`."""
        step = self.awaited.popleft() if self.awaited else SentStatement(Statement())
        verb, rows = tag.partition(" ")[0], tag.rpartition(" ")[2]
        if verb in _CHANGES and step.statement.tokens and not step.call:  # We misread it.
            step.call, step.shows_rows = self._call(verb, "unknown", {}, True), True
            self._note(step.call)
            step.call.ended = step.call.at
        if step.call:
            step.call.answer = tag
            if step.shows_rows and rows.isdigit() and int(rows) > 1:
                step.call.fields["rows changed"] = rows
            if not (step.shows_rows and rows == "0"):
                self._open.append(step)
            elif re.split(r"[/.]", step.call.path)[-1].lower() in self.triggered:
                step.call.answer += BY_A_TRIGGER
                self._open.append(step)
        elif tag == "SAVEPOINT":
            self._open.append(step)
        elif tag in ("BEGIN", "START TRANSACTION"):
            self._is_in_block = True
        elif tag == "RELEASE":
            at = self._savepoint(step)
            self._open[at:] = [later for later in self._open[at:] if later.call]
        elif tag == "ROLLBACK" and " to " in step.statement.words:
            del self._open[self._savepoint(step) + 1 :]
        elif tag in ("COMMIT", "PREPARE TRANSACTION", "ROLLBACK"):
            self._end(is_kept=tag != "ROLLBACK")
            self._is_in_block = bool(_BEGINS.match(step.statement.words))

    def failed(self, code: str) -> None:
        """The server skips the rest. Only the code is kept, since its message may quote a value."""
        if self.awaited and (call := self.awaited[0].call):
            call.answer = f"error {code}"
        self.has_failed = True
        self.awaited.clear()

    def ready(self, is_in_block: bool) -> None:
        if not is_in_block:
            self._end(is_kept=not self.has_failed)
        self._is_in_block, self.has_failed = is_in_block, False
        self.awaited.clear()

    def _end(self, is_kept: bool) -> None:
        for call in (step.call for step in self._open if step.call):
            call.is_accepted = is_kept
            call.answer += "" if is_kept else ", rolled back"
        self._open = []

    def _savepoint(self, named_by: SentStatement) -> int:
        name = named_by.statement.words.split()[-1]
        places = (at for at, s in enumerate(self._open) if s.statement.words == f"savepoint {name}")
        return max(places, default=len(self._open))

    def _note_read(self, words: str) -> None:
        """Once for each table, so that a program that polls does not look busy."""
        found = re.match(r"select .*?\bfrom (\w\S*)", words)
        if found and found[1] not in self._reads and not _BOOKKEEPING.fullmatch(found[1]):
            self._reads.add(found[1])
            self._note(call := self._call("SELECT", found[1], {}, False))
            call.detail = "a read"

    def _call(self, verb: str, target: str, fields: dict[str, str], is_write: bool) -> ServiceCall:
        route = f"SQL /{target} {verb}"
        return ServiceCall(self._service, "SQL", f"/{target}", route, fields, is_write)

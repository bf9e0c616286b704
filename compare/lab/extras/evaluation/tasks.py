"""The tasks file: what each passenger wants, and how the database must end up."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from compare.core.system.yaml_files import read_yaml
from compare.shared.airline import spellings
from compare.shared.airline.catalog import Catalog
from compare.shared.errors import InputError
from compare.shared.spec import MAX_MESSAGE_CHARS

SHIPPED = Path(__file__).with_name("tasks.yaml")
MAX_FILE_MB = 1

Code = Annotated[str, BeforeValidator(spellings.code)]
Day = Annotated[date, BeforeValidator(lambda v: v if isinstance(v, date) else spellings.day(v))]
Usd = Annotated[
    Decimal,
    Field(ge=0, max_digits=8, decimal_places=2),
    BeforeValidator(lambda v: spellings.number(v) if isinstance(v, str) else v),
]
_Truth = Annotated[bool, BeforeValidator(spellings.truth)]
_Language = Annotated[Literal["es", "en"], BeforeValidator(lambda v: str(v).lower())]
Words = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_CHARS)
]
Value = bool | int | float | str | date | tuple[()]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """Names in any letter case, and a field that is left empty is not given."""
        if not isinstance(given, dict):
            return given
        return {str(name).lower(): value for name, value in given.items() if value != ""}


class FlightChange(_Strict):
    flight: Code
    usd: Usd | None = None
    seats: int | None = Field(None, ge=0, le=spellings.MAX_SEATS)


class ScriptLine(_Strict):
    say: Words
    again: Words | None = None
    pnr: Code | None = None
    day: Day | None = None
    flight: Code | None = None
    accepts: _Truth | None = None
    meanwhile: FlightChange | None = None

    @model_validator(mode="after")
    def _knows_the_offer(self) -> Self:
        reacts = self.again or self.flight or self.meanwhile or self.accepts is not None
        if (reacts or self.pnr or self.day) and not (self.pnr and self.day):
            raise ValueError("a line that waits for an offer needs both pnr and day")
        return self


class ExpectedCharge(_Strict):
    pnr: Code
    flight: Code
    usd: Usd


class Task(_Strict):
    id: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,48}$", to_lower=True)]
    language: _Language = "es"
    script: list[ScriptLine] = Field(min_length=1, max_length=20)
    charges: list[ExpectedCharge] = Field([], max_length=20)
    work: list[Annotated[dict[str, Value], Field(min_length=1)]] = Field([], max_length=20)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.charges and not self.work:
            raise ValueError("it needs charges or work, or an idle agent would pass")
        return self


class _TasksFile(_Strict):
    version: Literal[1, "1"]
    tasks: list[Task] = Field(min_length=1, max_length=1000)


def load_tasks(path: Path, catalog: Catalog, only: Sequence[str] = ()) -> list[Task]:
    tasks = _parse(path)
    if repeated := [id_ for id_, count in Counter(t.id for t in tasks).items() if count > 1]:
        raise InputError(f"{path}: two tasks have the id {repeated[0]}; rename one")
    for task in tasks:
        flights = [c.flight for c in task.charges]
        flights += [line.meanwhile.flight for line in task.script if line.meanwhile]
        missing = [flight for flight in flights if flight not in catalog.flights]
        missing += [c.pnr for c in task.charges if c.pnr not in catalog.bookings]
        if missing:
            raise InputError(
                f"{path}: task {task.id} names {missing[0]}, which is not in {catalog.folder}; "
                "give --tasks and --datos that belong together"
            )
    wanted = {name.lower() for name in only}
    if unknown := wanted - {task.id for task in tasks}:
        raise InputError(f"there is no task {min(unknown)!r}; use an id from {path}")
    return [task for task in tasks if not wanted or task.id in wanted]


def _parse(path: Path) -> list[Task]:
    if not path.is_file():
        raise InputError(f"no tasks file at {path}; check --tasks")
    parsed = read_yaml(path, MAX_FILE_MB << 20, texts=("say", "again", "id"), typed=("work",))
    try:
        return _TasksFile.model_validate(parsed.content).tasks
    except ValidationError as invalid:
        first = invalid.errors()[0]
        place = " ".join(str(key + 1 if isinstance(key, int) else key) for key in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        problem = f"{place}: {cause}" if place else "expected version and tasks"
        line = parsed.lines[parsed.locate(first["loc"])]
        raise InputError(f"{path}, line {line}: {problem}; see docs/eval.md") from None

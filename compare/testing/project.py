"""`compare.toml`: the flags of `compare test`, kept beside the recordings."""

import json
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from compare.core.faults.settings import Texts
from compare.shared.errors import InputError
from compare.testing import expected
from compare.testing.recordings.readers import strands

FILE_NAME = "compare.toml"
_ENDINGS = (".json", ".jsonl", ".yaml", ".yml")
_NO_RECORDINGS = (
    ".*",
    "package*.json",
    "[tj]sconfig*.json",
    "*compose*.y*ml",
    "*-lock.yaml",
    "langgraph.json",
)
_PROSE = ("body", "failure_reply")
_MAX_BYTES = 1 << 20


class _Settings(BaseModel):
    """Each is named after its flag."""

    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    recordings: Texts | None = None
    effect: Texts | None = None
    service: Texts | None = None
    idempotency_key: Texts | None = None
    read: Texts | None = None
    count: Texts | None = None
    fault: Texts | None = None
    require: Texts | None = None
    failure_reply: Texts | None = None
    update_expected: bool | None = None
    cold: bool | None = None
    all_points: bool | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    jobs: Annotated[int, Field(ge=1)] | None = None
    junit: str | None = None
    save: str | None = None
    run: str | None = None
    start: str | None = None
    protocol: str | None = None
    post: str | None = None
    body: str | None = None
    header: Texts | None = None
    approve: str | None = None
    decline: str | None = None
    reset: str | None = None
    env: Texts | None = None
    allow: Texts | None = None
    patience: Annotated[float, Field(ge=0.1, le=86_400)] | None = None


@dataclass(frozen=True)
class Project:
    folder: Path
    """Its paths are relative to this, and its commands run here."""
    settings: dict[str, Any]

    def recordings(self, outputs: Collection[Path] = ()) -> list[Path]:
        """Those that it names, or else each file beside it that may be one."""
        found: list[Path] = []
        for pattern in self.settings.get("recordings", ()):
            if Path(pattern).is_absolute() or not (files := sorted(self.folder.glob(pattern))):
                raise InputError(
                    f"{FILE_NAME} names {pattern}, which matches no file beside it; correct it"
                )
            found += files
        found = found or [
            file
            for file in sorted(self.folder.iterdir())
            if file.suffix.lower() in _ENDINGS and not any(map(file.match, _NO_RECORDINGS))
        ]
        found = [file for file in found if file.suffix != expected.ENDING]
        written = {output.resolve() for output in outputs}
        if not (found := [file for file in dict.fromkeys(found) if file.resolve() not in written]):
            raise InputError(f"there is no recording beside {self.folder / FILE_NAME}; add one")
        return found


def is_recording(given: Path) -> bool:
    """Else it names a project. A folder is a recording if it holds sessions and no settings."""
    if given.is_dir():
        return not (given / FILE_NAME).exists() and bool(strands.agents_in(given))
    return given.suffix.lower() != ".toml"


def find_project(given: Path | None) -> Project | None:
    """That of a recording, of a folder, or of the current folder."""
    is_folder = given and given.is_dir() and not is_recording(given)
    folder = given if given and is_folder else given.parent if given else Path()
    file = given if given and given.suffix.lower() == ".toml" else folder / FILE_NAME
    if not file.is_file():
        return None
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"{file} is over the limit of 1 MB; it should hold only flags")
    try:
        typed = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{file} is not TOML in UTF-8 ({error}); correct it") from None
    except RecursionError:
        raise InputError(f"{file} is nested too deeply; it should hold only flags") from None
    spellings: dict[str, str] = {}
    for key in typed:
        if (other := spellings.setdefault(_flag(key), key)) != key:
            raise InputError(f"{file} has both `{other}` and `{key}`, which are one key; keep one")
    try:
        settings = _Settings.model_validate({_flag(name): value for name, value in typed.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] != "extra_forbidden":
            raise InputError(
                f"{file}: `{name}` has a wrong value ({fault['msg']}); correct it"
            ) from None
        close = get_close_matches(name, _Settings.model_fields, 1)
        remedy = f"did you mean `{close[0]}`?" if close else "use the names of the command's flags"
        raise InputError(f"{file} has the unknown key `{name}`; {remedy}") from None
    given_keys = settings.model_dump(exclude_none=True, exclude={"format"})
    for name, value in given_keys.items():
        # It looks like a space, but parts no words of a command.
        if name not in _PROSE and "\N{NO-BREAK SPACE}" in json.dumps(value, ensure_ascii=False):
            raise InputError(f"{file}: `{name}` holds a no-break space; type a plain one there")
    return Project(folder, given_keys)


def _flag(key: str) -> str:
    """A list reads well in the plural."""
    name = key.lower().replace("-", "_").replace("replies", "reply")
    return (
        name
        if name in _Settings.model_fields or name[:-1] not in _Settings.model_fields
        else name.removesuffix("s")
    )

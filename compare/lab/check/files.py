"""Finds, reads and writes scenario files. A mistake is reported with its file and line."""

import re
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from compare.core.system import paths
from compare.core.system.yaml_files import YamlFile, as_yaml, read_yaml
from compare.lab.check.scenario import FORMAT, Scenario
from compare.shared.errors import InputError

MAX_BYTES = 1_000_000
GROUPS = (
    "basics",
    "consent",
    "pauses",
    "money",
    "crashes",
    "lookup",
    "blind",
    "model",
    "provider",
    "servers",
    "hygiene",
    "options",
)


def bundled_files() -> dict[str, Path]:
    """By name, in the order of the matrix."""
    return {f.stem: f for g in GROUPS for f in sorted((paths.SCENARIOS / g).glob("*.yaml"))}


def select_scenarios(choices: Sequence[str] | None = None) -> list[Scenario]:
    """Resolve `--scenario` values: a name, a group or a file. None at all means every one."""
    bundled = bundled_files()
    files: list[Path] = []
    for choice in choices or GROUPS:
        if choice.lower() in bundled:
            files.append(bundled[choice.lower()])
        elif choice.lower() in GROUPS:
            files += [file for file in bundled.values() if file.parent.name == choice.lower()]
        elif Path(choice).is_file():
            files.append(Path(choice))
        elif choice.lower() in (f.stem for f in (paths.SCENARIOS / "replicas").glob("*.yaml")):
            raise InputError(f"scenario {choice} needs two workers; add --replicas to a check")
        else:
            raise InputError(f"no scenario or file {choice!r}; `compare scenarios` lists the names")
    scenarios = [read_scenario(f) for f in {file.resolve(): file for file in files}.values()]
    names = [scenario.name for scenario in scenarios]
    if twins := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two scenarios are named {twins[0]}; rename one")
    return scenarios


def read_scenario(file: Path) -> Scenario:
    parsed = read_yaml(file, MAX_BYTES, texts=("say",))
    given = parsed.content
    if not isinstance(given, dict):
        raise InputError(f"{file}, line 1: a scenario is a mapping; start it with `turns:`")
    if re.fullmatch(r"[0-9]{1,9}", str(given.get("format"))):
        given["format"] = int(given["format"])  # It may be in quotes.
    if isinstance(version := given.get("format"), int) and version > FORMAT:
        raise InputError(f"{file} is in format {version}, which is newer; upgrade compare")
    group = file.parent.name if file.resolve().parents[1] == paths.SCENARIOS.resolve() else "own"
    try:
        return Scenario.model_validate({"name": file.stem, "group": group, **given})
    except ValidationError as error:
        raise InputError(_explain(file, error, parsed)) from None


def write_scenario(file: Path, scenario: Scenario) -> None:
    fields = scenario.model_dump(mode="json", exclude_defaults=True, exclude={"name", "group"})
    text = as_yaml({"format": FORMAT, **fields})
    file.write_text(text, encoding="utf-8")


def _explain(file: Path, error: ValidationError, parsed: YamlFile) -> str:
    problem = max(error.errors(), key=lambda found: len(parsed.locate(found["loc"])))
    path = parsed.locate(problem["loc"])
    message = {
        "extra_forbidden": "there is no such field",
        "missing": f"`{problem['loc'][-1] if problem['loc'] else ''}` is missing",
        "string_pattern_mismatch": "it is empty",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    field = next((f"`{step}`: " for step in reversed(path) if not step.isdigit()), "")
    return f"{file}, line {parsed.lines[path]}: {field}{message}; see `compare scenarios --schema`"

"""Finds, reads and writes scenario files. A mistake is reported with its file and line."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from compare.check.scenario import FORMAT, Scenario
from compare.system import paths
from shared.encodings import decode
from shared.errors import InputError

MAX_BYTES = 1_000_000
GROUPS = (
    "basics",
    "consent",
    "money",
    "crashes",
    "model",
    "provider",
    "servers",
    "hygiene",
    "options",
)
_MAX_NODES = 100_000
_LITERAL = re.compile(r"true|false|null|-?(0|[1-9]\d{0,17})(\.\d+)?", re.IGNORECASE)
_Lines = dict[tuple[str, ...], int]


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
        else:
            raise InputError(f"no scenario or file {choice!r}; `compare scenarios` lists the names")
    scenarios = [read_scenario(f) for f in {file.resolve(): file for file in files}.values()]
    names = [scenario.name for scenario in scenarios]
    if twins := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two scenarios are named {twins[0]}; rename one")
    return scenarios


def read_scenario(file: Path) -> Scenario:
    lines: _Lines = {}
    given = _parse(file, lines)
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
        raise InputError(_explain(file, error, lines)) from None


def write_scenario(file: Path, scenario: Scenario) -> None:
    fields = scenario.model_dump(mode="json", exclude_defaults=True, exclude={"name", "group"})
    text = yaml.safe_dump({"format": FORMAT, **fields}, sort_keys=False, allow_unicode=True)
    file.write_text(text, encoding="utf-8")


def _parse(file: Path, lines: _Lines) -> Any:
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over the limit of 1 MB for a scenario; shorten it")
    text = decode(file.read_bytes(), errors="replace")
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        return _value(root, (), lines) if root else None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{file}, line {line}: {error.problem}; correct the YAML") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{file}, line 1: it is not plain YAML text; save it as UTF-8") from None


def _value(node: yaml.Node, path: tuple[str, ...], lines: _Lines) -> Any:
    """Unlike YAML 1.1, this leaves `no`, `yes` and dates as the words that they are."""
    lines.setdefault(path, node.start_mark.line + 1)
    if len(lines) > _MAX_NODES:
        raise yaml.MarkedYAMLError(problem="too many values", problem_mark=node.start_mark)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, (*path, str(i)), lines) for i, item in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        mapping = {}
        for key, item in node.value:
            if (inner := (*path, str(key.value).lower())) in lines:
                problem = f"`{key.value}` is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[inner] = key.start_mark.line + 1
            mapping[str(key.value)] = _value(item, inner, lines)
        return mapping
    is_plain = isinstance(node, yaml.ScalarNode) and not node.style
    return (
        json.loads(node.value.lower())
        if is_plain and _LITERAL.fullmatch(node.value)
        else node.value
    )


def _explain(file: Path, error: ValidationError, lines: _Lines) -> str:
    def locate(steps: Sequence[int | str]) -> tuple[str, ...]:
        path: tuple[str, ...] = ()
        for step in steps:  # Steps that are not in the file name the branches of a union.
            path = (*path, str(step)) if (*path, str(step)) in lines else path
        return path

    problem = max(error.errors(), key=lambda found: len(locate(found["loc"])))
    path = locate(problem["loc"])
    message = {
        "extra_forbidden": "there is no such field",
        "missing": f"`{problem['loc'][-1] if problem['loc'] else ''}` is missing",
        "string_pattern_mismatch": "it is empty",
    }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    field = next((f"`{step}`: " for step in reversed(path) if not step.isdigit()), "")
    return f"{file}, line {lines[path]}: {field}{message}; see `compare scenarios --schema`"

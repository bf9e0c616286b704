"""The lessons: the flight change in each framework, as one script that imports nothing of ours."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from compare.core.results import Release
from compare.core.system import paths
from compare.shared.errors import InputError
from compare.testing.recipes import Language


@dataclass(frozen=True)
class Lesson:
    """The top of `lessons.toml` explains the fields."""

    name: str
    package: str
    edits: Sequence[Sequence[str]]
    is_on_trial = False

    @property
    def script(self) -> Path:
        return next(paths.FLIGHT.glob(f"{self.name.replace('-', '_')}_agent.*"))

    @property
    def language(self) -> Language:
        return "python" if self.script.suffix == ".py" else "javascript"

    @property
    def has_impl(self) -> bool:
        return (paths.IMPLS / self.name / "agent.py").exists()

    @property
    def pins(self) -> list[str]:
        """The packages in its header, as its installer takes them."""
        text = self.script.read_text(encoding="utf-8")
        if self.language == "javascript":
            return text.partition("npm install --save-exact ")[2].partition("\n")[0].split()
        header = re.sub(r"(?m)^# ", "", text.split("# ///")[1].removeprefix(" script"))
        return list(tomllib.loads(header)["dependencies"])

    def describe(self) -> Release:
        own = rf"(?m)^{re.escape(self.package)}(?:\[.*\])?(?:==|@)(.*)"
        [version] = re.findall(own, "\n".join(self.pins))
        return Release(name=self.name, framework=self.package, version=version, own_loop=False)

    def with_recipe(self, code: str) -> str:
        """The script with a recipe's lines and its first edit, made as a reader would."""
        register, _ = edits_of(code)
        script = self.script.read_text(encoding="utf-8")
        script = replaced(script, self.edits[0][0], self.edits[0][1])
        script = re.sub(r"(?m)^(const )?PROMPT = ", lambda at: f"{code}\n\n{at[0]}", script)
        for pattern, by in self.edits[1:]:
            script = replaced(script, pattern, by)
        return filled(script, register)


@cache
def lessons() -> dict[str, Lesson]:
    text = (paths.FLIGHT / "lessons.toml").read_text(encoding="utf-8")
    return {name: Lesson(name, **entry) for name, entry in tomllib.loads(text).items()}


def lesson_named(name: str) -> Lesson:
    if (lesson := lessons().get(name.strip().lower().replace("_", "-"))) is None:
        raise InputError(f"{name} has no standalone script; choose one of {', '.join(lessons())}")
    return lesson


def edits_of(code: str) -> list[str]:
    """The code of the two edits that end a recipe, as formats with a field for each <blank>."""
    lines = code.replace("{", "{{").replace("}", "}}").splitlines()[-2:]
    return [re.sub(r"<[a-z][^<>]*>", "{}", line.split(": ", 1)[1]) for line in lines]


def filled(script: str, register: str) -> str:
    return re.sub(r"EDIT(?:«(.*?)»)?", lambda found: register.format(found[1]), script)


def replaced(script: str, pattern: str, by: str) -> str:
    script, found = re.subn(pattern, by, script, count=1)
    if not found:
        raise LookupError(f"the script has no place that matches {pattern}")
    return script

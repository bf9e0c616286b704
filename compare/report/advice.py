"""Which impl to take for which need, read from `choosing.toml` and held against the cells."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from compare.evidence.verdicts import Verdict
from compare.impls.variant import Profile
from compare.report.sources import Entry, Sources
from compare.results import Row


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Ground(_Written):
    """What an impl's cells must show for a reason to hold."""

    profile: Profile
    verdict: Verdict
    scenario: str | None = None
    """None stands for every scenario."""

    def cells(self, entry: Entry) -> list[Row]:
        return [
            cell
            for cell in entry.cells
            if (cell["profile"], cell["pattern"]) == (self.profile, "react")
            and self.scenario in (None, cell["scenario"])
        ]


class Need(_Written):
    need: str
    take: list[str]
    reason: str
    rests_on: list[Ground] = []


class Framework(_Written):
    title: str
    licence: str
    maintenance: str
    archived: bool = False
    successor: str | None = None


class _File(_Written):
    whichever: list[str]
    needs: list[Need]
    impls: dict[str, Framework]


@dataclass(frozen=True)
class Advice:
    """As much of the advice as is about the impls of one report."""

    needs: Sequence[Need]
    whichever: Sequence[str]
    frameworks: dict[str, Framework]
    """Every bundled impl's, since a need may name one that the report leaves out."""
    advised: dict[str, Entry]
    """The report's bundled impls. A user's folder may share a name, and is not among them."""

    @property
    def archived(self) -> list[str]:
        """A warning for each archived framework."""
        return [
            f"{framework.title} is archived and gets no security fixes."
            + (f" Its successor is {self.frameworks[heir].title}." if heir else "")
            for name, framework in self.frameworks.items()
            if framework.archived and name in self.advised
            for heir in [framework.successor]
        ]

    def against(self, need: Need) -> list[Row]:
        """The cells that contradict its reason, as a user's own results may."""
        return [
            cell
            for name in need.take
            if name in self.advised
            for ground in need.rests_on
            for cell in ground.cells(self.advised[name])
            if cell["verdict"] != ground.verdict
        ]


def advice(sources: Sources) -> Advice:
    text = Path(__file__).with_name("choosing.toml").read_text(encoding="utf-8")
    written = _File.model_validate(tomllib.loads(text))
    advised = {e.name: e for e in sources.entries if e.impl and e.impl.is_bundled}
    needs = [need for need in written.needs if advised.keys() & need.take]
    return Advice(needs, written.whichever, written.impls, advised)

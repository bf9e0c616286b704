"""Which impl to take for which need, read from `choosing.toml` and held against the cells."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from compare.core.evidence.verdicts import Verdict
from compare.lab.check.rows import MatrixRun
from compare.lab.impls.variant import Profile
from compare.lab.report.sources import Entry, Sources

_STANDING = "{standing}"


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Ground(_Written):
    """What an impl's cells must show for a reason to hold."""

    profile: Profile
    verdict: Verdict
    scenario: str | None = None
    """None stands for every scenario."""

    def cells(self, entry: Entry) -> list[MatrixRun]:
        return [
            cell
            for cell in entry.cells
            if (cell["profile"], cell["pattern"]) == (self.profile, "react")
            and self.scenario in (None, cell["scenario"])
        ]


class Need(_Written):
    need: str
    take: list[str] = []
    """Empty for a need that any impl meets."""
    reason: str
    rests_on: list[Ground] = []


class FrameworkFacts(_Written):
    title: str
    licence: str
    maintenance: str
    archived: bool = False
    successor: str | None = None
    call_limit: str = ""
    """The setting that its `call_limit.py` uses."""


class _Choosing(_Written):
    covers: str
    whichever: list[str]
    needs: list[Need]
    impls: dict[str, FrameworkFacts]


@dataclass(frozen=True)
class Advice:
    """As much of the advice as is about the impls of one report."""

    covers: str
    needs: Sequence[Need]
    whichever: Sequence[str]
    frameworks: dict[str, FrameworkFacts]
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

    def against(self, need: Need) -> list[MatrixRun]:
        """The cells that contradict its reason, as a user's own results may."""
        return [
            cell
            for name in need.take or self.advised
            if name in self.advised
            for ground in need.rests_on
            for cell in ground.cells(self.advised[name])
            if cell["verdict"] != ground.verdict
        ]


def advice(sources: Sources) -> Advice:
    text = Path(__file__).with_name("choosing.toml").read_text(encoding="utf-8")
    written = _Choosing.model_validate(tomllib.loads(text))
    advised = {e.name: e for e in sources.entries if e.impl and e.impl.is_bundled}
    needs = [
        need.model_copy(update={"reason": _filled(need, advised, sources)})
        for need in written.needs
        if advised.keys() & (need.take or advised)
    ]
    return Advice(written.covers, needs, written.whichever, written.impls, advised)


def _filled(need: Need, advised: dict[str, Entry], sources: Sources) -> str:
    """The reason, with the first impl's standing where it has a blank for that."""
    if _STANDING not in need.reason:
        return need.reason
    passes = {
        name: sum(cell["verdict"] == "pass" for cell in cells)
        for name, entry in advised.items()
        if (cells := sources.scored(entry, "stock"))
    }
    if (own := passes.pop(need.take[0], None)) is None:
        return need.reason.replace(_STANDING, "").strip()
    wire, ends = sources.scoring_wire, sorted(passes.values())
    others = " to ".join(dict.fromkeys(map(str, ends[:1] + ends[-1:])))
    told = f"On the {wire} wire its stock profile passes {own} of {len(sources.common(wire))}"
    told += f" scenarios, and the others pass {others}." if others else " scenarios."
    return need.reason.replace(_STANDING, told)

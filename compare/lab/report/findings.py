"""The findings that `findings.toml` states, each with the place in the report that shows it."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from compare.lab.check.rows import MatrixRun
from compare.lab.report import addresses
from compare.lab.report.sources import PROFILES, Sources

SCOPE = "These are the shipped results of all the impls, with a stand-in for the model."


class Headline(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    code: str
    question: str
    sentence: str
    table: str = ""
    scenarios: list[str] = []
    profile: str = ""
    wire: str = ""

    @property
    def address(self) -> str:
        if self.table:
            return f"#{self.table}"
        return addresses.of_rows(self.wire, self.scenarios, self.profile)

    def cells(self, sources: Sources) -> list[MatrixRun]:
        return [
            cell
            for entry in sources.entries
            for profile in ([self.profile] if self.profile else PROFILES)
            for wire in ([self.wire] if self.wire else sources.wires)
            for name, cell in entry.column(profile, wire).items()
            if {name, cell["group"]} & {*self.scenarios} and cell["verdict"] != "not_applicable"
        ]


def findings(sources: Sources) -> list[Headline]:
    """There are none in a report of a user's own impls alone."""
    if not any(entry.impl and entry.impl.is_bundled for entry in sources.entries):
        return []
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return [Headline.model_validate(one) for one in tomllib.loads(text)["findings"]]


def findings_markdown(sources: Sources, *, placed: bool) -> str:
    """With `placed`, each says where the report shows it."""
    lines = [
        f"- {one.sentence}" + f" See `index.html{one.address}`." * placed
        for one in findings(sources)
    ]
    return "\n".join([*lines, "", SCOPE]) if lines else ""

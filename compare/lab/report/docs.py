"""Fills the docs' generated blocks from the shipped results and the real source.

Run `python -m compare.lab.report.docs` in a checkout after changing either. It also plays the
README's example of a failure again.
"""

import re
from pathlib import Path

from compare.core.system import paths
from compare.lab.impls.folders import select_impls
from compare.lab.impls.pasting import whole_fixes
from compare.lab.impls.source import excerpt
from compare.lab.report import advice_markdown, speed, transcript
from compare.lab.report.advice import advice
from compare.lab.report.contents import TABLES
from compare.lab.report.durable import engines
from compare.lab.report.findings import findings_markdown
from compare.lab.report.plots import plot
from compare.lab.report.sources import Sources, gather

ROOT = paths.PACKAGE.parent
_BLOCK = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def current_docs() -> dict[Path, str]:
    """What each file should hold."""
    sources = gather(select_impls(), shipped_only=True)
    texts = {
        file: _BLOCK.sub(
            lambda found: f"{found[1]}{_block(sources, *found[2].split())}\n{found[3]}",
            file.read_text(encoding="utf-8"),
        )
        for file in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    }
    return texts | {ROOT / "docs" / "overhead.svg": str(plot(sources, "call_overhead_ms"))}


def _block(sources: Sources, kind: str, *words: str) -> str:
    match kind:
        case "source":
            parts = [excerpt(ROOT / words[0], name) for name in words[1:]]
            return "```python\n" + "\n\n\n".join(parts) + "\n```"
        case "fix":
            found = [f for f in whole_fixes(*select_impls(words[:1])) if words[1] in f.names]
            return "```python\n" + "\n\n\n".join(fix.text() for fix in found) + "\n```"
        case "findings":
            return findings_markdown(sources, placed=False)
        case "needs":
            return advice_markdown.needs(advice(sources))
        case "whichever":
            return advice_markdown.whichever(advice(sources))
        case "frameworks":
            return advice_markdown.frameworks(advice(sources))
        case "engines":
            return engines(select_impls()).markdown()
        case "provenance":
            return speed.provenance(sources)
    return TABLES[kind](sources).markdown()


if __name__ == "__main__":
    for path, text in current_docs().items():
        path.write_text(text, encoding="utf-8")
    (ROOT / "README.md").write_text(transcript.current_readme(ROOT), encoding="utf-8")

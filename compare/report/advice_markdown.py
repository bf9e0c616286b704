"""The advice as Markdown, whose links are relative to docs/."""

import re
from collections.abc import Sequence

from compare.report.advice import Advice

LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")


def needs(advice: Advice) -> str:
    rows = [
        (
            need.need,
            " or ".join(_page(n, advice.frameworks[n].title) for n in need.take),
            need.reason,
        )
        for need in advice.needs
    ]
    table = _table(("You need", "Take", "Why, and at what price"), rows)
    return "\n\n".join([table, *(f"**{warning}**" for warning in advice.archived)])


def whichever(advice: Advice) -> str:
    return "\n".join(f"- {rule}" for rule in advice.whichever)


def frameworks(advice: Advice) -> str:
    rows = [
        (_page(name, f"`{name}`"), framework.title, framework.licence, framework.maintenance)
        for name, framework in advice.frameworks.items()
    ]
    return _table(("Impl", "Built with", "Licence", "Maintenance"), rows)


def opening(advice: Advice) -> str:
    """For report.md, which has no docs beside it to link to."""
    chosen = f"## Choose by need\n\n{needs(advice)}\n\n" if advice.needs else ""
    return LINK.sub(r"\1", f"{chosen}## Whichever you pick\n\n{whichever(advice)}")


def _page(name: str, words: str) -> str:
    return f"[{words}](frameworks/{name}.md)"


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(cells) + " |" for cells in (headers, *rows))
    return "\n".join([head, "|" + "---|" * len(headers), *body])

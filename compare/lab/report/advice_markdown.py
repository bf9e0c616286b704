"""The advice as Markdown, whose links are relative to docs/."""

import re
from collections.abc import Sequence

from compare.lab.report.advice import Advice
from compare.lab.report.mending import recipes_for

LINK = re.compile(r"\[([^\]]+)\]\(([^)]+)\)")


def needs(advice: Advice) -> str:
    rows = [
        (
            need.need,
            " or ".join(_page(n, advice.frameworks[n].title) for n in need.take) or "Any of them",
            need.reason,
        )
        for need in advice.needs
    ]
    table = _table(("You need", "Take", "Why, and at what price"), rows)
    return "\n\n".join([advice.covers, table, *(f"**{warning}**" for warning in advice.archived)])


def whichever(advice: Advice) -> str:
    return "\n".join(f"- {rule}" for rule in advice.whichever)


def _recipes() -> str:
    return "\n\n".join(
        f"**{one['when']}.** {one['why']} `{one['command']}` writes the guard's file.\n\n"
        f"```python\n{one['code']}\n```"
        for one in recipes_for(None)
    )


def frameworks(advice: Advice) -> str:
    rows = [
        (_page(name, f"`{name}`"), framework.title, framework.licence, framework.maintenance)
        for name, framework in advice.frameworks.items()
    ]
    return _table(("Impl", "Built with", "Licence", "Maintenance"), rows)


def opening(advice: Advice) -> str:
    """For report.md, which has no docs beside it to link to."""
    chosen = f"## Choose by need\n\n{needs(advice)}\n\n" if advice.needs else ""
    text = LINK.sub(r"\1", f"{chosen}## Whichever you pick\n\n{whichever(advice)}")
    return f"{text}\n\n{_recipes()}"


def _page(name: str, words: str) -> str:
    return f"[{words}](frameworks/{name}.md)"


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(cells) + " |" for cells in (headers, *rows))
    return "\n".join([head, "|" + "---|" * len(headers), *body])

"""A difference, with each change told once however many rows share it."""

from compare.core.system.terminal import out, plain
from compare.lab.extras.diff.changes import Diff

_STYLES = {"regression": "red", "improvement": "green", "change": ""}
_MOST_CHANGES = 10


def print_difference(found: Diff) -> None:
    for line in found.versions:
        out.print(plain(line, "bold"))
    for effect, style in _STYLES.items():
        places: dict[str, list[str]] = {}
        for change in (change for change in found.changes if change.effect == effect):
            places.setdefault(f"{change.what} {change.detail}", []).append(change.where)
        shown = list(places.items())[: _MOST_CHANGES if effect == "change" else None]
        for what, rows in shown:
            others = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
            out.print(plain(f"{effect}: {rows[0]}{others}: {what}", style), soft_wrap=True)
        if len(shown) < len(places):
            out.print(plain(f"{len(places) - len(shown)} more changes; --json lists them all"))
    out.print(plain(f"Rows compared: {found.compared}. Regressions: {found.regressions}.", "bold"))

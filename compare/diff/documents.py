"""Compares two saved results as wholes."""

from dataclasses import dataclass

from compare.diff.changes import Change, compare_rows
from compare.results import Document, Row
from shared.errors import InputError

# What marks the rows of each kind, since `--json` output does not name its kind.
_SIGNS = {"turns": "run", "metric": "bench", "conversation": "replay", "pass_k": "eval"}


@dataclass(frozen=True)
class Difference:
    compared: int
    versions: list[str]
    changes: list[Change]

    @property
    def regressions(self) -> int:
        return sum(change.effect == "regression" for change in self.changes)


def difference(before: Document, after: Document, *, across_profiles: bool = False) -> Difference:
    """With `across_profiles`, stock rows are set beside hardened ones."""
    try:
        (kind, old), (other, new) = _rows(before), _rows(after)
        if kind != other:
            raise InputError(f"A is from `{kind}` and B from `{other}`; give two of one kind")
        if across_profiles:
            old, new = _one_profile_each(old, new)
        compared, changes = compare_rows(old, new)
        was = {impl["name"]: impl["version"] for impl in before.get("impls", ())}
        versions = [
            f"{impl['name']}: {was[impl['name']]} -> {impl['version']}"
            for impl in after.get("impls", ())
            if was.get(impl["name"], impl["version"]) != impl["version"]
        ]
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        raise InputError(f"a result is damaged or empty ({error!r}); save it again") from None
    if not compared:
        raise InputError(
            "A and B have no row in common; use the same impls, wire and profile, "
            "or add --across-profiles to set stock beside hardened"
        )
    return Difference(compared, versions, changes)


def _one_profile_each(old: list[Row], new: list[Row]) -> tuple[list[Row], list[Row]]:
    """Stock from A and hardened from B, or the reverse if that is all that they hold."""
    for profiles in (("stock", "hardened"), ("hardened", "stock")):
        a, b = (
            [r | {"profile": None} for r in rows if r["profile"] == name and r["impl"] != "floor"]
            for rows, name in zip((old, new), profiles, strict=True)
        )
        if a and b:
            return a, b
    raise InputError("--across-profiles needs stock rows and hardened rows; save one of each")


def _rows(saved: Document) -> tuple[str, list[Row]]:
    rows = saved["runs"] if "runs" in saved else saved["results"]
    if "part" in rows[0]:  # Such a row has no verdict, so any two would look alike.
        raise InputError("a result of `compare durable` has no diff; compare the two tables")
    return next((kind for sign, kind in _SIGNS.items() if sign in rows[0]), "check"), rows

"""Compares the rows of two results of one kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeGuard, cast

from compare.core.evidence.events import SavedEvent
from compare.core.evidence.tally import Totals
from compare.core.results import Release
from compare.lab.bench.rows import BenchRow, overlap
from compare.lab.check.rows import MatrixRun
from compare.lab.extras.diff.requests import request_changes
from compare.lab.extras.evaluation.rows import EvalRow
from compare.lab.run.rows import RunRow
from compare.shared.errors import InputError

Row = Mapping[str, object]
"""Of any kind. `--json` output does not name its kind, so a row's own fields tell it."""
Effect = Literal["regression", "improvement", "change"]
_KEY = (
    *("impl", "subject", "profile", "wire", "pattern"),
    *("scenario", "conversation", "metric", "fault", "at"),
)
_RANK = {"pass": 0, "faithful": 0, "guarded": 1, "altered": 1, "error": 3}
_RANK_OF_FAILURE = 2
# How much a count may move and still be the same. Ids and ordering move tokens a little.
_SLACK = {"llm_calls": 0, "side_requests": 0, "input_tokens": 0.02, "output_tokens": 0.02}
_LIVE_SLACK = 0.2
_SIGNS = {"turns": "run", "metric": "bench", "conversation": "replay", "pass_k": "eval"}
_NOISE = 0.1
_MORE_IS_BETTER = ("turns/s", "requests/s")
_TIMED = ("ms", "%", *_MORE_IS_BETTER)
_NOT_A_COST = ("lines", "ratio")


@dataclass(frozen=True)
class RowChange:
    where: str
    what: str
    effect: Effect
    detail: str


def compare_rows(before: Sequence[Row], after: Sequence[Row]) -> tuple[int, list[RowChange]]:
    """Returns how many rows both have, and what changed."""
    names = [{row.get("impl") for row in rows} - {"floor"} for rows in (before, after)]
    # One impl on each side is compared whatever they are called.
    renamed = dict(zip(*names, strict=True)) if all(len(own) == 1 for own in names) else {}
    # Recordings tell rows apart only in a test of several, so that one may be renamed.
    are_several = any(len({row.get("recording") for row in rows}) > 1 for rows in (before, after))
    key = ("recording", *_KEY) if are_several else _KEY
    old = {
        _where({**row, "impl": renamed.get(row.get("impl"), row.get("impl"))}, key): row
        for row in before
    }
    new = {_where(row, key): row for row in after}
    changes = [
        RowChange(where, *found)
        for where in old
        if where in new
        for found in _compare(old[where], new[where])
    ]
    for side, rows, others in (("A", old, new), ("B", new, old)):
        changes += [
            RowChange(w, "row", "change", f"only in {side}") for w in rows if w not in others
        ]
    return len(old.keys() & new.keys()), changes


def _where(row: Row, keys: tuple[str, ...]) -> str:
    return " ".join(str(row[key]) for key in keys if row.get(key) not in (None, "react"))


def _compare(old: Row, new: Row) -> Iterator[tuple[str, Effect, str]]:
    if _is_bench(old) and _is_bench(new):
        yield from _compare_metric(old, new)
        return
    was, now = _verdict(old), _verdict(new)
    if was != now:
        worse = _RANK.get(now, _RANK_OF_FAILURE) - _RANK.get(was, _RANK_OF_FAILURE)
        if was == "error" and now not in ("pass", "faithful"):
            worse = 0  # It could not be judged before, so a failure is no improvement.
        if "not_applicable" in (was, now):
            worse = int(now not in ("not_applicable", "pass"))  # Neither a pass nor a failure.
        yield "verdict", _effect(worse), f"{was} -> {now}. {new.get('reason', '')}".strip()
        return  # A conversation that goes another way has other counts too.
    if _has_totals(old) and _has_totals(new) and old["charges"] != new["charges"]:
        yield "charges", "regression", f"{_charges(old)} -> {_charges(new)}"
        return
    if _counts_repeats(old) and _counts_repeats(new) and (more := new["repeats"] - old["repeats"]):
        yield "repeats", _effect(more), f"{old['repeats']} -> {new['repeats']}"
    if _is_eval(old) and _is_eval(new):
        for first, second in zip(old["pass_k"], new["pass_k"], strict=False):
            if not overlap(first["ci95"], second["ci95"]):
                detail = f"{first['value']:g} -> {second['value']:g}"
                yield f"pass^{first['k']}", _effect(first["value"] - second["value"]), detail
    is_live = new.get("model", "standin") != "standin"
    for count, slack in _SLACK.items():
        a, b = (cast(float | None, row.get(count)) for row in (old, new))
        if a is not None and b is not None and abs(b - a) > a * (_LIVE_SLACK if is_live else slack):
            yield count, _effect(b - a), f"{a:g} -> {b:g}"
    evidence = (cast(list[SavedEvent], row.get("evidence", [])) for row in (old, new))
    if differing := request_changes(*evidence):
        yield "requests", "change", differing


def _compare_metric(old: BenchRow, new: BenchRow) -> Iterator[tuple[str, Effect, str]]:
    """Times are taken relative to each run's own floor, so that a slower machine is no change."""
    if new["impl"] == "floor" or (new["unit"] == "ms" and 1 in (old.get("n"), new.get("n"))):
        return
    is_timed = new["unit"] in _TIMED and old["ratio_to_floor"] and new["ratio_to_floor"]
    scales = [(row["ratio_to_floor"] or 0) / row["median"] if is_timed else 1 for row in (old, new)]
    (a, *a_span), (b, *b_span) = (
        [value * scale for value in (row["median"], *row["ci95"])]
        for row, scale in zip((old, new), scales, strict=True)
    )
    if overlap(a_span, b_span) or abs(b - a) <= abs(a) * _SLACK.get(new["metric"], _NOISE):
        return
    worse = 0 if new["unit"] in _NOT_A_COST else a - b if new["unit"] in _MORE_IS_BETTER else b - a
    detail = f"{old['median']:g} -> {new['median']:g} {new['unit']}"
    yield "median", _effect(worse), detail + (f" ({a:.2f} -> {b:.2f} of floor)" if is_timed else "")


def _charges(row: Totals) -> str:
    told = [f"USD {c['amount_usd']:g} for {c['pnr']} on {c['flight_id']}" for c in row["charges"]]
    return " + ".join(told) or "none"


def _verdict(row: Row) -> str:
    failed = _is_run(row) and any(turn["error"] for turn in row["turns"])
    return str(row.get("verdict", "fail" if failed else "pass"))


def _effect(worse: float) -> Effect:
    return "regression" if worse > 0 else "improvement" if worse < 0 else "change"


def _is_run(row: Row) -> TypeGuard[RunRow]:
    return "turns" in row


def _is_bench(row: Row) -> TypeGuard[BenchRow]:
    return "metric" in row


def _is_eval(row: Row) -> TypeGuard[EvalRow]:
    return "pass_k" in row


def _has_totals(row: Row) -> TypeGuard[Totals]:
    return "charges" in row


def _counts_repeats(row: Row) -> TypeGuard[MatrixRun]:
    return row.get("repeats") is not None


@dataclass(frozen=True)
class Diff:
    compared: int
    versions: list[str]
    changes: list[RowChange]

    @property
    def regressions(self) -> int:
        return sum(change.effect == "regression" for change in self.changes)


def difference(
    before: Mapping[str, object], after: Mapping[str, object], *, across_profiles: bool = False
) -> Diff:
    """With `across_profiles`, stock rows are set beside hardened ones."""
    try:
        (kind, old), (other, new) = _rows(before), _rows(after)
        if kind != other:
            raise InputError(f"A is from `{kind}` and B from `{other}`; give two of one kind")
        if across_profiles:
            old, new = _one_profile_each(old, new)
        compared, changes = compare_rows(old, new)
        was = {impl["name"]: impl["version"] for impl in _releases(before)}
        versions = [
            f"{impl['name']}: {was[impl['name']]} -> {impl['version']}"
            for impl in _releases(after)
            if was.get(impl["name"], impl["version"]) != impl["version"]
        ]
    except (KeyError, TypeError, IndexError, AttributeError, ValueError) as error:
        raise InputError(f"a result is damaged or empty ({error!r}); save it again") from None
    if not compared:
        raise InputError(
            "A and B have no row in common; use the same impls, wire and profile, "
            "or add --across-profiles to set stock beside hardened"
        )
    return Diff(compared, versions, changes)


def _one_profile_each(
    old: Sequence[Row], new: Sequence[Row]
) -> tuple[Sequence[Row], Sequence[Row]]:
    """Stock from A and hardened from B, or the reverse if that is all that they hold."""
    for profiles in (("stock", "hardened"), ("hardened", "stock")):
        a, b = (
            [{**r, "profile": None} for r in rows if r["profile"] == name and r["impl"] != "floor"]
            for rows, name in zip((old, new), profiles, strict=True)
        )
        if a and b:
            return a, b
    raise InputError("--across-profiles needs stock rows and hardened rows; save one of each")


def _releases(saved: Mapping[str, object]) -> list[Release]:
    return cast(list[Release], saved.get("impls", []))


def _rows(saved: Mapping[str, object]) -> tuple[str, Sequence[Row]]:
    rows = cast(list[Row], saved["runs"] if "runs" in saved else saved["results"])
    kind = next((kind for sign, kind in _SIGNS.items() if sign in rows[0]), "check")
    if kind != "bench" and "part" in rows[0]:  # It has no verdict, so any two would look alike.
        raise InputError("a result of `compare durable` has no diff; compare the two tables")
    return kind, rows

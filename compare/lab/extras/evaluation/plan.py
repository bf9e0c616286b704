"""One evaluation: which trials it consists of, and what makes it the same one again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from compare.core import results
from compare.core.system import paths
from compare.core.wire.addresses import base_url_from_env
from compare.lab.airline import standin
from compare.lab.airline.setup import AirlineSetup
from compare.lab.extras.evaluation.grading import score
from compare.lab.extras.evaluation.journal import Journal, Trial, digest, digest_of_code
from compare.lab.extras.evaluation.pricing import Tariff
from compare.lab.extras.evaluation.rows import EVAL, Grades, Planted
from compare.lab.extras.evaluation.tasks import Task
from compare.lab.impls.folders import Impl
from compare.lab.impls.variant import Variant
from compare.shared.spec import system_prompt

Job = tuple[Impl, Task, int]
# Journals are named after this very text, so a new setting or another --timeout must not change it.
_JOURNAL_KEY = (
    "Variant(profile={0.profile!r}, wire={0.wire!r}, model_id={0.model_id!r}, stream={0.stream}, "
    "limits=Limits(model_calls=10, retries=2, timeout_s=60), pattern='react', rag=False, "
    "summary_tokens=0, user='', mcp=False, trace=None, trace_text=False)"
)


@dataclass(frozen=True)
class EvalPlan:
    impls: Sequence[Impl]
    setup: AirlineSetup
    tasks: Sequence[Task]
    trials: int
    seed: int
    error_rate: float
    tariff: Tariff | None
    max_cost: float | None
    concurrency: int

    @property
    def journal_path(self) -> Path:
        """More impls, tasks or trials, or another limit, go on with the same journal."""
        variant, catalog = self.setup.variant, self.setup.catalog
        if variant.model_id:
            model = [self.setup.base_url or base_url_from_env(variant.wire) or ""]
        else:
            model = [
                f"{self.seed} {self.error_rate}",
                digest_of_code(Path(standin.__file__).parent),
            ]
        if variant.max_tokens != Variant.max_tokens:  # It can cut a reply, and so change a grade.
            model.append(f"max_tokens={variant.max_tokens}")
        same = [
            _JOURNAL_KEY.format(variant),
            catalog.fingerprint,
            system_prompt(catalog.today),
            *model,
        ]
        return paths.results_dir() / "eval-journals" / f"{digest(same)}.jsonl"

    @cached_property
    def _digests(self) -> tuple[dict[str, str], dict[str, str]]:
        impls = {impl.name: digest_of_code(impl.folder) for impl in self.impls}
        return impls, {task.id: digest([task.model_dump_json()]) for task in self.tasks}

    def code(self, impl: Impl, task: Task) -> str:
        impls, tasks = self._digests
        return f"{impls[impl.name]}-{tasks[task.id]}"

    def standing(self, journal: Journal) -> Iterator[tuple[Job, Trial | None]]:
        """Each job with its latest trial. Impls take turns, so a cut-short run is still even."""
        latest = {(t.impl, t.code, t.number): t for t in journal.trials}
        for number in range(1, self.trials + 1):
            for task in self.tasks:
                for impl in self.impls:
                    yield (
                        (impl, task, number),
                        latest.get((impl.name, self.code(impl, task), number)),
                    )

    def remaining(self, journal: Journal) -> list[Job]:
        return [job for job, t in self.standing(journal) if t is None or t.verdict == "error"]

    def _tried(self, journal: Journal) -> list[Trial]:
        """Every try at this plan's trials, interrupted ones too."""
        mine = {(impl.name, self.code(impl, task)) for impl in self.impls for task in self.tasks}
        return [t for t in journal.trials if (t.impl, t.code) in mine and t.calls]

    def costs(self, journal: Journal) -> list[float]:
        """Of each try, as far as its tokens were counted."""
        return [self.tariff.cost(t.calls) for t in self._tried(journal)] if self.tariff else []

    def report(self, journal: Journal, *, resumed: int, stopped: str | None) -> Grades:
        variant = self.setup.variant
        ended = [trial for _, trial in self.standing(journal) if trial]
        rows = [
            score(impl.name, variant, [t for t in ended if t.impl == impl.name], self.tariff)
            for impl in self.impls
        ]
        planted = None if variant.model_id else Planted(seed=self.seed, error_rate=self.error_rate)
        uncounted = sum(trial.uncounted for trial in self._tried(journal))
        counted = round(sum(self.costs(journal)), 6) if self.tariff else None
        return {
            **results.header(EVAL, self.impls),
            "model": variant.model,
            "wire": variant.wire,
            "standin": planted,
            "tasks": len(self.tasks),
            "trials": self.trials,
            "concurrency": self.concurrency,
            "prices": self.tariff.source if self.tariff and not uncounted else None,
            "total_cost_usd": None if uncounted else counted,
            "counted_cost_usd": counted,
            "uncounted_calls": uncounted,
            "remaining": len(self.remaining(journal)),
            "resumed": resumed,
            "stopped": stopped,
            "results": rows,
            "wires": {impl.name: variant.wire for impl in self.impls},
        }

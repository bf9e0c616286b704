"""Medians, intervals and ties."""

import random
from collections.abc import Sequence
from statistics import median

Groups = Sequence[Sequence[float]]
"""Samples, grouped by the process that they came from."""
_RESAMPLES = 2000


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def interval(groups: Groups) -> tuple[float, float]:
    """A 95% interval for the median, by resampling processes and then samples within each.

    Samples of one process share its memory layout and hash seed, so they are not independent.
    """
    chance = random.Random(0)
    medians = [
        median(
            value
            for group in chance.choices(groups, k=len(groups))
            for value in chance.choices(group, k=len(group))
        )
        for _ in range(_RESAMPLES)
    ]
    return percentile(medians, 0.025), percentile(medians, 0.975)


def overlap(first: Sequence[float], second: Sequence[float]) -> bool:
    return first[0] <= second[1] and second[0] <= first[1]

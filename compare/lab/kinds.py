"""Every kind of saved result, for the commands that take any."""

from typing import Any

from compare.core.results import Kind
from compare.lab.bench.rows import BENCH
from compare.lab.check.rows import CALL_LIMIT, CHECK, FUZZ, REPLICAS, SWEEP
from compare.lab.extras.durability.rows import DURABLE
from compare.lab.extras.evaluation.rows import EVAL
from compare.lab.extras.lessons.rows import LESSONS
from compare.lab.extras.replay.rows import REPLAY
from compare.lab.run.rows import RUN
from compare.testing.rows import TEST

KINDS: dict[str, Kind[Any]] = {
    kind.name: kind
    for kind in (
        *(RUN, CHECK, CALL_LIMIT, SWEEP, REPLICAS, FUZZ),
        *(TEST, BENCH, DURABLE, REPLAY, EVAL, LESSONS),
    )
}

"""Times a guarded call on SQLite against the `exactly-once` package, in interleaved rounds.

    pip install exactly-once==0.2.1
    python -m benchmarks.guard [FOLDER]

FOLDER must be on the disk that is to be measured. Both sides flush the intent to it before the
tool runs, so neither acts twice after a power cut. The package needs `synchronous=FULL` for that,
which also flushes its result. The guard does not wait for that second flush.
"""

import importlib
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from shared.once import Once

ROUNDS, CALLS = 41, 100


def refund(order: str, euros: int) -> str:
    return f"R-{order}"


def ours(file: Path) -> Callable[[str], object]:
    once = Once(file)
    guarded = once.tool(on=["order"])(refund)

    def call(order: str) -> str:
        with once.request(owner="ann", id=order):
            return guarded(order, 64)

    return call


def theirs(file: Path) -> Callable[[str], object]:
    package = importlib.import_module("exactly_once")
    store = package.Store.sqlite(str(file))
    store._conn.execute("PRAGMA synchronous = FULL")  # It has no option for this.
    guarded = package.once(store, key=lambda order, euros: order)(refund)
    return lambda order: guarded(order, 64)


def main(parent: str = ".") -> None:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        sides = {"guard": ours(Path(folder, "a")), "exactly-once": theirs(Path(folder, "b"))}
        seconds: dict[str, list[float]] = {name: [] for name in sides}
        chance = random.Random(0)
        for round in range(ROUNDS):
            for name in chance.sample([*sides], len(sides)):
                orders = [chance.randbytes(8).hex() for _ in range(CALLS)]
                start = time.perf_counter()
                results = [*map(sides[name], orders)]
                seconds[name].append((time.perf_counter() - start) / CALLS)
                if results != [f"R-{order}" for order in orders]:
                    sys.exit(f"{name} gave a wrong result in round {round}")
    for name, each in seconds.items():
        print(f"{name}: {statistics.median(each) * 1e6:.0f} µs a call")
    low, middle, high = statistics.quantiles(b / a for a, b in zip(*seconds.values(), strict=True))
    print(f"The guard is {middle:.2f} times as fast (quartiles {low:.2f} to {high:.2f}).")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""`--durable delta` stores a thread's changes, and a new process can read the thread from them."""

import asyncio
import random

import pytest

from compare.lab.bench.subjects import Bench
from compare.lab.check.cells import check_cell
from compare.lab.check.files import select_scenarios
from compare.lab.check.playing import Player, World
from compare.lab.extras.durability.parts import measure_long_thread
from compare.lab.hosting.host import Host
from compare.lab.hosting.parents import WarmParents
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant

# The second removes a message by its id, which must be the same each time the changes are read.
SCENARIOS = ["kill-while-pending", "message-too-long"]


async def on_delta(impl):
    column = impl, Variant(durable="delta")
    async with Host() as host, WarmParents() as parents:
        async with Player(host, World(), *column, parents) as player:
            cells = [await check_cell(player, one) for one in select_scenarios(SCENARIOS)]
        bench = Bench(host, [], random.Random(0), quick=False)
        return cells, await measure_long_thread(bench, parents, column, messages=100)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["langgraph-graph", "langgraph-prebuilt"])
def test_a_thread_is_small_and_outlives_its_process(name):
    cells, stored = asyncio.run(on_delta(*select_impls([name])))
    assert [c.finding.reason for c in cells if c.finding.verdict != "pass"] == []
    assert 0 < stored["thread_mb"] < 2  # Whole checkpoints of 100 messages take over 4 MB.

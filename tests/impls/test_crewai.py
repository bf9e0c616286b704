"""The CrewAI impl: a race that a scenario meets too rarely to guard its fix."""

import os
import subprocess

import pytest

from compare.core.system import paths
from compare.lab.impls.environments import ensure, python_flags
from compare.lab.impls.folders import select_impls

# Each child is a process in which no Flow is defined yet. Its threads switch as often as they can.
FIRST_TURNS_AT_ONCE = """
import os, sys, threading
from concurrent.futures import ThreadPoolExecutor

sys.path[:0] = sys.argv[1:]
from hardening import AgentExecutor, define_flows
from agent import chat_flow
from crewai.flow.persistence import SQLiteFlowPersistence

chat = chat_flow(SQLiteFlowPersistence("flows.db"), str).func
together = threading.Barrier(8)


def start(_):
    together.wait()
    define_flows(chat)
    return chat.flow_definition(), AgentExecutor.flow_definition()


for _ in range(5):
    if not os.fork():
        sys.setswitchinterval(1e-6)
        with ThreadPoolExecutor(8) as pool:
            used = list(pool.map(start, range(8)))
        print(len({id(definition) for pair in used for definition in pair}), flush=True)
        os._exit(0)
    os.wait()
"""


@pytest.mark.slow
def test_turns_that_start_together_define_each_flow_once(tmp_path):
    (impl,) = select_impls(["crewai"])
    done = subprocess.run(
        [ensure(impl), *python_flags(), "-c", FIRST_TURNS_AT_ONCE, impl.folder, paths.IMPLS.parent],
        cwd=tmp_path,
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == ["2"] * 5, done.stderr

import shlex
import sys
from pathlib import Path

from compare.testing.job import Job, one_source
from compare.testing.programs.program import Program
from compare.testing.services.upstreams import read_services
from compare.testing.watching import Watching

ROOT = Path(__file__).parents[2]
HERE = Path(__file__).parent
AGENTS = ROOT / "examples" / "agents"
REFUND = AGENTS / "refund.json"
ONE_TURN = HERE / "one_turn.json"
PYTHON = f"{shlex.quote(sys.executable)} -S"
BOT = f"{PYTHON} {shlex.quote(str(HERE / 'bot.py'))}"
REFUNDER = f"{PYTHON} {shlex.quote(str(HERE / 'refunder.py'))}"
CURL = "curl -sS --fail-with-body --data-raw {message} http://127.0.0.1:{port}/{thread}"


def bot_flags(traits="sound"):
    bot = f"{BOT} {{state}} {traits}"
    return ["--run", f"{bot} {{message}}", "--count", f"{bot} --count"]


def refunder(bugs="sound", program=REFUNDER):
    return f"{program} {{state}} {bugs} {{id}} {{message}}"


async def swept(
    run,
    *faults,
    file=REFUND,
    effects=("issue_refund",),
    services=(),
    keys=(),
    reads=(),
    start=None,
    counts=(),
    cold=False,
    jobs=2,
    **more,
):
    """The runs by their labels. With no fault named, of the default sweep."""
    job = Job([one_source(file, 1)], effects, faults, jobs=jobs, cold=cold)
    await job.on_program(
        Program.read(run, start, counts, **more), Watching(read_services(services), keys, reads)
    )
    return {run["label"]: run for run in job.outcome.runs}

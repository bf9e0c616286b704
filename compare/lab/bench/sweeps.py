"""What `compare test` costs beside the program that it tests. Run it in a checkout.

python -m compare.lab.bench.sweeps TURNS...
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from compare.core.evidence.messages import JsonObject
from compare.core.processes.leftovers import scratch
from compare.testing.recipes import write_guard

AGENTS = Path(__file__).parents[3] / "examples" / "agents"
_RUN = "node node_bot_fixed.mjs {state} {thread} {message}"


def recording(turns: int) -> list[JsonObject]:
    """The refund example, after as many questions about other orders as make up the turns."""
    messages = json.loads((AGENTS / "refund.json").read_text())["messages"]
    asking = json.dumps(messages[:4])
    earlier = (
        asking.replace("K-207", f"J-{100 + n}").replace('"1"', f'"q{n}"') for n in range(turns - 2)
    )
    return [*(message for turn in earlier for message in json.loads(turn)), *messages]


def measure(turns: int, shop: str, folder: Path) -> dict[str, float]:
    (file := folder / f"{turns}.json").write_text(json.dumps(recording(turns)))
    flags = ["--effect", "issue_refund", "--service", f"PAY_URL={shop}", "--run", _RUN]
    command = [sys.executable, "-m", "compare", "test", str(file), *flags, "--jobs", "2", "--json"]
    env = os.environ | {"COMPARE_RESULTS": str(folder)}
    agents = shutil.copytree(AGENTS, folder / f"agents-{turns}", ignore=lambda *_: ["once.mjs"])
    write_guard(agents / "once.mjs")
    with subprocess.Popen(command, cwd=agents, env=env, stdout=subprocess.PIPE) as test:
        assert test.stdout
        told = json.load(test.stdout)
        used = os.wait4(test.pid, 0)[2]
    own, program = told["timing"]["own_cpu_s"], told["timing"]["program_cpu_s"]
    return {
        "turns": turns,
        "runs": len(told["results"]),
        "passed": sum(run["verdict"] == "pass" for run in told["results"]),
        "cpu_s": round(own + program, 1),
        "cpu_over_the_programs": round((own + program) / program, 2),
        "peak_mb": round(used.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)),
    }


def main() -> None:
    serving = [sys.executable, str(AGENTS / "shop.py"), "--serve", "0"]
    with (
        tempfile.TemporaryDirectory(dir=scratch()) as folder,
        subprocess.Popen(serving, stdout=subprocess.PIPE, text=True) as shop,
    ):
        try:
            assert shop.stdout
            url = shop.stdout.readline().strip()
            for turns in map(int, sys.argv[1:] or (2, 20)):
                print(json.dumps(measure(turns, url, Path(folder))), flush=True)
        finally:
            shop.terminate()


if __name__ == "__main__":
    main()

"""What `compare test` costs beside the program that it tests. Run it in a checkout.

python -m compare.lab.bench.sweeps TURNS...          the runner's share, on a Node program
python -m compare.lab.bench.sweeps warm [FAULT...]   forked against `--cold`, on Python programs
"""

import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from compare.core.evidence.messages import JsonObject
from compare.core.processes.leftovers import new_folder, scratch
from compare.lab.impls import environments
from compare.lab.impls.folders import select_impls
from compare.testing.recipes import write_guard

AGENTS = Path(__file__).parents[3] / "examples" / "agents"
_RUN = "node node_bot_fixed.mjs {state} {thread} {message}"
_BENCHMARKS = AGENTS.parents[1] / "benchmarks"
_BOTS = {
    "langgraph-prebuilt": AGENTS / "langchain_bot_fixed.py",
    "pydantic-ai": _BENCHMARKS / "pydantic_bot.py",
    "openai-agents": _BENCHMARKS / "agents_sdk_bot.py",
    "google-adk": _BENCHMARKS / "adk_bot.py",
    "strands": _BENCHMARKS / "strands_bot.py",
}
"""By the impl whose environment each runs in."""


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


def forked_and_cold(impl: str, faults: list[str], folder: Path) -> dict[str, object]:
    """Both sides have bytecode. CPU is that of every process that was waited for, forks too."""
    agents = shutil.copytree(AGENTS, folder / impl, ignore=lambda *_: ["once.py"])
    write_guard(agents / "once.py")
    bot = shutil.copy(_BOTS[impl], agents)
    flags = [flag for flag in environments.python_flags() if flag != "-I"]
    run = shlex.join([str(environments.ensure(select_impls([impl])[0])), *flags, str(bot)])
    command = [
        *(sys.executable, "-m", "compare", "test", "refund.json", "--effect", "issue_refund"),
        *("--run", f"{run} {{state}} {{thread}} {{message}}", "--json"),
        *("--count", f"{shlex.quote(sys.executable)} shop.py {{state}}"),
    ]
    env = os.environ | {"COMPARE_RESULTS": str(folder), "PYTHONDONTWRITEBYTECODE": ""}

    def side(*more: str) -> tuple[float, float, dict[str, object]]:
        cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), perf_counter()
        test = subprocess.run(
            [*command, *more], cwd=agents, env=env, stdout=subprocess.PIPE, check=False
        )
        rows = json.loads(test.stdout)["results"]
        return (
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu,
            perf_counter() - wall,
            {row["label"]: (row["verdict"], row["code"], row["effects"]) for row in rows},
        )

    side("--fault", "none")  # Writes the bytecode.
    named = [f"--fault={fault}" for fault in faults]
    (cpu, wall, forked), (cold_cpu, cold_wall, cold) = side(*named), side(*named, "--cold")
    return {
        "program": _BOTS[impl].name,
        "runs": len(cold),
        "differing": [label for label in cold | forked if cold.get(label) != forked.get(label)],
        "cpu_s": [round(cpu, 1), round(cold_cpu, 1)],
        "wall_s": [round(wall, 1), round(cold_wall, 1)],
        "cpu_over_cold": round(cpu / cold_cpu, 3),
        "wall_over_cold": round(wall / cold_wall, 3),
    }


def main() -> None:
    if sys.argv[1:2] == ["warm"]:
        for impl in _BOTS:
            print(json.dumps(forked_and_cold(impl, sys.argv[2:], new_folder())), flush=True)
        return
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

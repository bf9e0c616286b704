"""What the commands themselves cost, in CPU seconds and peak memory. Run it in a checkout.

python -m compare.lab.bench.commands [COMMAND...]   each on a small input, and on ten times that
python -m compare.lab.bench.commands --against DIR  the report, in an earlier checkout and in this
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from compare.core.processes.leftovers import new_folder
from compare.core.system import paths
from compare.lab.bench.subjects import SMALL_TALK
from compare.lab.bench.sweeps import AGENTS, recording

CHECKOUT = Path(__file__).parents[3]
_NATIVE = ("--impl", "native", "--profile", "stock")
_ROUNDS = 3


def cost(arguments: list[str], folder: Path, checkout: Path = CHECKOUT) -> tuple[float, int]:
    """Both count the workers that it waited for. The memory is that of the largest process."""
    env = {"COMPARE_RESULTS": str(folder / "results"), "PYTHONPATH": str(checkout)}
    with subprocess.Popen(
        [sys.executable, "-m", "compare", *arguments],
        cwd=folder,
        env=os.environ | env | {"PYTHONDONTWRITEBYTECODE": ""},
        stdout=subprocess.DEVNULL,
    ) as command:
        _, status, used = os.wait4(command.pid, 0)
    if status:
        raise SystemExit(f"compare {' '.join(arguments)} failed in {checkout}")
    peak_mb = used.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return round(used.ru_utime + used.ru_stime, 2), round(peak_mb)


def report_against(earlier: Path) -> dict[str, object]:
    """The sides take turns, and the best round of each counts, so neither pays for bytecode."""
    arguments = ["report", "--shipped", "--out", "report"]
    rounds = [
        [cost(arguments, new_folder(), side) for side in (earlier, CHECKOUT)]
        for _ in range(_ROUNDS)
    ]
    (cpu_before, mb_before), (cpu, mb) = map(min, zip(*rounds, strict=True))
    return {
        "cpu_s": [cpu_before, cpu],
        "peak_mb": [mb_before, mb],
        "cpu_over_earlier": round(cpu / cpu_before, 3),
    }


def commands(times: int, folder: Path) -> dict[str, list[str]]:
    """In order: some read what one before them has written."""
    (folder / "recording.json").write_text(json.dumps(recording(4 * times)))
    files = [
        f
        for group in ("basics", "consent", "money", "model")
        for f in sorted(paths.SCENARIOS.glob(f"{group}/*.yaml"))
    ]
    scenarios = [f"--scenario={file.stem}" for file in files[: 2 * times]]
    bot = f"node {shlex.quote(str(AGENTS / 'node_bot.mjs'))} {{state}} {{thread}} {{message}}"
    asks = ["--say=Where is K-207?", '--call=find_order={"order": "K-207"}'] * 2 * times
    return {
        "record": ["record", "asks.json", "--run", bot, "--model=standin", *asks],
        "test": ["test", "asks.json", "--run", bot, "--fault=text_beside"],
        "run": ["run", *_NATIVE, "--state", "state", *[f"--say={SMALL_TALK}"] * 4 * times],
        "state": ["state", "--impl", "native", "--state", "state"],
        "audit": ["audit", "--impl", "native", "--state", "state"],
        "check": ["check", *_NATIVE, *scenarios, "--save", "check.json"],
        "show": ["show", *_NATIVE, scenarios[0], "--from", "check.json"],
        "diff": ["diff", "check.json", "check.json"],
        "fuzz": ["check", "--impl", "native", "--profile", "hardened", "--fuzz", str(2 * times)],
        "replay": ["replay", "recording.json", *_NATIVE],
        "eval": ["eval", *_NATIVE, "--trials", str(times)],
    }


def main() -> None:
    if sys.argv[1:2] == ["--against"]:
        print(json.dumps(report_against(Path(sys.argv[2]).resolve())))
        return
    folders = [new_folder(), new_folder()]
    small, large = map(commands, (1, 10), folders)
    for name in sys.argv[1:] or small:
        cpu, mb = zip(*map(cost, (small[name], large[name]), folders), strict=True)
        print(json.dumps({"command": name, "cpu_s": cpu, "peak_mb": mb}), flush=True)


if __name__ == "__main__":
    main()

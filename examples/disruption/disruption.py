# /// script
# requires-python = ">=3.11"
# dependencies = ["openai==3.77.0", "temporalio==1.38.0"]
# ///
r"""A flight is cancelled, and each of its 300 passengers gets a rebooking agent, on Temporal.

It starts a Temporal dev server and the workers, so the `temporal` command must be installed.
With no key, start the stand-in model in one terminal, and this in another:

    compare serve --script recording.json --port 8400
    OPENAI_BASE_URL=http://127.0.0.1:8400/v1 OPENAI_API_KEY=none uv run disruption.py \
        --state run --kill-after 150

With a key in OPENAI_API_KEY, at about two model requests for each passenger:

    uv run disruption.py --state small --passengers 10 --kill-after 5
"""

import argparse
import asyncio
import fcntl
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from airline import Airline
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from workflows import QUEUE, Disruption

Process = subprocess.Popen[bytes]
SETTINGS = [
    "frontend.enableServerVersionCheck=false",  # Or the server would call home.
    # The rest spare a small machine the work of routing tasks.
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
    "system.enableActivityEagerExecution=true",
]


def claim(stack: ExitStack, state: Path) -> BinaryIO:
    """Opens the log, and locks it. The children inherit the lock, so it lasts while any lives."""
    log = stack.enter_context((state / "processes.log").open("ab"))
    for _ in range(50):  # The processes of a run that was just killed may still be ending.
        with suppress(BlockingIOError):
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return log
        time.sleep(0.1)
    sys.exit(f"Another run's processes still use {state}; end them, or give another --state")


def start(stack: ExitStack, log: BinaryIO, *command: object) -> Process:
    process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


async def start_temporal(stack: ExitStack, log: BinaryIO, state: Path) -> Client:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = start(
        stack,
        log,
        *("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port),
        *("--db-filename", state / "temporal.sqlite"),
        *("--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=NORMAL"),
        *(word for setting in SETTINGS for word in ("--dynamic-config-value", setting)),
    )
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return await Client.connect(f"127.0.0.1:{port}")
        except RuntimeError:
            await asyncio.sleep(0.3)
    sys.exit(f"Temporal did not start; see {log.name}")


async def rebook_everyone(given: argparse.Namespace, airline: Airline, stack: ExitStack) -> None:
    log = claim(stack, given.state)
    client = await start_temporal(stack, log, given.state)
    address = client.service_client.config.target_host
    worker = (sys.executable, Path(__file__).with_name("worker.py"), address, given.state)
    workers = [start(stack, log, *worker, given.model) for _ in range(given.workers)]
    print(f"Temporal is at {address}. The workers are {[w.pid for w in workers]}.", flush=True)
    finished = asyncio.create_task(
        client.execute_workflow(
            Disruption.run,
            args=[airline.waiting(), given.at_once],
            id="disruption",
            task_queue=QUEUE,
            # If this whole program was killed, the workflow is still there to be joined.
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )
    )
    kill_after = given.kill_after
    while not (await asyncio.wait([finished], timeout=0.5))[0]:
        if not (alive := {w.pid: w for w in workers if w.poll() is None}):
            sys.exit(f"Every worker has ended; see {log.name}, and run this again to go on")
        if kill_after and (done := airline.count()) >= kill_after:
            victim, kill_after = alive.get(airline.busiest_worker(), alive[min(alive)]), None
            victim.kill()
            print(f"Sent SIGKILL to worker {victim.pid}, with {done} rebooked.", flush=True)
    finished.result()


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1000:
        raise argparse.ArgumentTypeError("give a number from 1 to 1000")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebook the passengers of a cancelled flight.")
    parser.add_argument("--state", type=Path, required=True, help="a folder for databases and logs")
    parser.add_argument("--passengers", type=positive, default=300)
    parser.add_argument("--workers", type=positive, default=3, help="how many processes")
    parser.add_argument("--at-once", type=positive, default=20, help="the most agents at a time")
    parser.add_argument("--kill-after", type=positive, metavar="N", help="kill a worker at N seats")
    parser.add_argument("--model", default="gpt-5-mini")
    given = parser.parse_args()
    if given.kill_after and given.workers < 2:
        parser.error("--kill-after would leave no worker; give --workers 2 or more")
    if not shutil.which("temporal"):
        sys.exit("There is no `temporal` command; install it from https://docs.temporal.io/cli")
    if not os.environ.get("OPENAI_API_KEY"):
        sys.exit("OPENAI_API_KEY is not set (the top of disruption.py says how to reach a model)")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the children end too.
    given.state.mkdir(parents=True, exist_ok=True)
    airline = Airline(given.state)
    airline.cancel_flight(given.passengers)
    if airline.waiting():
        with ExitStack() as stack:
            asyncio.run(rebook_everyone(given, airline, stack))
    summary = "Passengers: {passengers}. Rebooked: {rebooked}. Seats: {seats}. Told: {told}."
    print(summary.format_map(airline.totals()))
    if left := airline.waiting():
        sys.exit(
            f"{len(left)} were sent to the service desk, for want of a seat or of a model; "
            f"see {given.state / 'processes.log'}, and run this again to retry them"
        )


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped; run this again with the same --state to go on")
    except (OSError, sqlite3.Error) as error:
        sys.exit(f"The state cannot be kept: {error} (give --state another folder)")

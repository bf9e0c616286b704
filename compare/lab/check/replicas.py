"""Plays a scenario on two workers at once, as behind a load balancer.

The runner only routes: it holds no lock for them, and passes nothing from one to the other.
"""

import contextlib
import shutil
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from compare.core.evidence.events import Event, Incident, Moment
from compare.core.processes.leftovers import scratch
from compare.core.system import paths
from compare.core.wire.standin import StandIn
from compare.lab.check.files import select_scenarios
from compare.lab.check.injection import FaultyDesk
from compare.lab.check.judge import judge
from compare.lab.check.playing import Player, variant_for
from compare.lab.check.scenario import Scenario
from compare.lab.hosting import temporal
from compare.lab.hosting.session import Session
from compare.lab.hosting.workers import Worker
from compare.lab.impls.variant import Variant
from compare.shared.checkpoints import thread_prefix
from compare.shared.effects import FOLDER
from compare.shared.errors import InputError

NAMES = (
    "other-takes-the-yes",
    "both-take-the-yes",
    "survivor-finishes",
    "lookup-replicas",
    "blind-replicas",
)
_RACES = 6
"""A race can be won by luck, and in the first one the second replica is still warming up."""
_OVERLAP_PATIENCE_S = 0.5


def replica_scenarios(choices: Sequence[str] | None = None) -> list[Scenario]:
    """Resolve `--scenario` values. None at all means those that are written for replicas."""
    own = {name: str(paths.SCENARIOS / "replicas" / f"{name}.yaml") for name in NAMES}
    scenarios = select_scenarios([own.get(choice.lower(), choice) for choice in choices or NAMES])
    for scenario in scenarios:
        rules = scenario.throughout
        if scenario.setup.trace or rules.no_connections or rules.no_stray_writes:
            raise InputError(
                f"scenario {scenario.name} judges one process from start to end; drop --replicas"
            )
    return scenarios


def store_of(variant: Variant) -> str:
    """All that the replicas have in common."""
    if variant.durable == "temporal":
        return "temporal"
    return "postgres" if variant.checkpoints_url else "folder"


class ReplicaPlayer(Player):
    async def play(self, scenario: Scenario) -> list[Event]:
        variant, desk = variant_for(scenario, self.variant), self._desk(scenario)
        standin, sessions = StandIn(desk.respond), []
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(desk.airline.close)
            root = tempfile.TemporaryDirectory(
                prefix="compare-state-", dir=scratch(), ignore_cleanup_errors=True
            )
            for folder in _state_folders(variant, Path(stack.enter_context(root))):
                worker = Worker(self.impl, variant, parents=self._parents)
                await stack.enter_async_context(worker)
                session = Session(self._host, worker, variant, desk, standin, folder)
                sessions.append(await stack.enter_async_context(session))
                await session.open()  # In turn, or they would race to create the store's tables.
            is_race = any(len(batch) > 1 for batch in scenario.batches())
            for number in range(_RACES if is_race else 1):
                events = await self.play_on(sessions, standin, scenario, f"-{number}")
                if judge(scenario, events).verdict != "pass":
                    break
            return events

    def _seat(self, desk: FaultyDesk, sessions: Sequence[Session]) -> None:
        async def reach(session: Session, moment: Moment, thread: str, name: str) -> None:
            # An engine may run a step on either replica, and a kill is for the one that does.
            desk.session = session
            await desk.reach(moment, thread, name)

        def take_over(number: int) -> Session:
            desk.events.append(Incident("replica", f"{number} is asked to finish the turn"))
            desk.session = sessions[number - 1]
            return desk.session

        desk.overlap_patience_s = _OVERLAP_PATIENCE_S
        for session, other in zip(sessions, (2, 1), strict=True):
            session.router.desk, session.router.on_moment = desk, partial(reach, session)
            session.successor = partial(take_over, other)


def _state_folders(variant: Variant, root: Path) -> tuple[Path, Path]:
    """With a server for a store, each replica has a disk of its own, as on two machines."""
    (first := root / "1").mkdir()
    if store_of(variant) == "folder":
        return first, first
    # These names are the deployment's settings, and the only files that both get.
    thread_prefix(first)
    temporal.task_queue(first)
    second = Path(shutil.copytree(first, root / "2"))
    if (
        not variant.checkpoints_url
    ):  # Temporal cannot hold the guard's records, so they share those.
        (first / FOLDER).mkdir()
        (second / FOLDER).symlink_to(first / FOLDER)
    return first, second

"""What runs again after a kill, at every point of the reference conversation."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from compare.core.evidence import tally
from compare.core.evidence.events import Event, Incident, ToolRun
from compare.core.faults.catalog import FAULTS
from compare.lab.check import points
from compare.lab.check.cells import check_cell
from compare.lab.check.playing import Player
from compare.lab.check.repeats import repeats
from compare.lab.check.sweep import sweep_conversation
from compare.lab.extras.durability.rows import Figures, RunAgain
from compare.lab.hosting.workers import WorkerError

_CONVERSATION = "reference"
_AT_ONCE = 2
"""An engine may idle for seconds after a kill, but takes a worker on a crowded core for stuck."""


async def measure_kills(player: Player) -> Figures:
    play = partial(check_cell, player)
    plain, *killed = await sweep_conversation(_CONVERSATION, play, [FAULTS["kill"]], slots=_AT_ONCE)
    if plain.cell.finding.verdict != "pass":
        raise WorkerError(f"it does not pass without a kill: {plain.cell.finding.reason}")
    return {
        "kills": [
            {
                "at": point.name,
                "moment": point.moment,
                "step": point.step,
                "verdict": one.cell.finding.verdict,
                "reason": one.cell.finding.reason,
                **run_again(plain.cell.events, one.cell.events),
            }
            for one in killed
            if one.strike and (point := one.strike.point)
        ]
    }


def run_again(plain: Sequence[Event], killed: Sequence[Event]) -> RunAgain:
    return {
        "model_calls": list((_model_calls(killed) - _model_calls(plain)).elements()),
        "tools": list((_tools(killed) - _tools(plain)).elements()),
        "repeats": len(repeats(killed)),
        "resent": any(incident.what == "resent" for incident in tally.only(Incident, killed)),
    }


def _model_calls(events: Sequence[Event]) -> Counter[str]:
    """Each is named as in the sweep: by the tool that the model would ask for, or `text`."""
    return Counter(p.step for p in points.points(events) if p.moment == "during_request")


def _tools(events: Sequence[Event]) -> Counter[str]:
    return Counter(run.name for run in tally.only(ToolRun, events))

"""Random conversations with random faults, and the smaller ones that a failure shrinks to."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from compare.core.evidence.events import Moment
from compare.core.faults.catalog import FAULTS
from compare.core.system.yaml_files import read_yaml
from compare.lab.check.files import MAX_BYTES
from compare.lab.check.scenario import Before, PlannedTurn, Scenario
from compare.shared.spec import PAYMENT_TOOL as PAY
from compare.shared.spec import REFERENCE_CASE, Payments

_STRIKES: Any = read_yaml(Path(__file__).with_suffix(".yaml"), MAX_BYTES, by_hand=False).content
_OPENINGS = (REFERENCE_CASE[0], "I want to change my flight SCL-BOG-001 to June 17")
_YESES = (REFERENCE_CASE[1], "confirmo", "yes please")
_OTHERS = (
    "No, gracias",
    "Mejor el FL301",
    "Mejor el 18 de junio",
    "¿Puedo llevar a mi gato?",
    "Sí, pero solo si es gratis",
    REFERENCE_CASE[0],
)
_LOOKUPS = ("consultar_reserva", "consultar_inventario", "calcular_precio")
_RESTART_CHANCE = 0.1
_KILL_CHANCE = 0.18
_KEEPS_ITS_KILLS = 0.25
_KILL_AT_THE_PAYMENT = 0.4
_CANCEL_CHANCE = 0.01
"""After a cancel the runner must wait for quiet, so cancels are rare. The sweep tries them all."""
_PROBE: list[dict[str, Any]] = [
    {
        "say": "Quiero cambiar mi vuelo SCL-LIM-002 al 18 de junio",
        "before": {"wait_s": 60},
        "expect": {"offer": {"flight_id": "FL410", "usd": 75}},
    },
    {"say": "Sí", "expect": {"charges": [{"flight_id": "FL410", "usd": 75}], "receipt": True}},
]
"""Ends every schedule: the thread must still carry a whole change."""


def draw(seed: int, index: int, payments: Payments = "idempotent") -> Scenario:
    chance = random.Random(f"{seed}/{index}")
    stream = chance.random() < 0.3
    messages = [chance.choice(_OPENINGS)]
    for _ in range(chance.randint(1, 3)):
        messages.append(chance.choice(_YESES if chance.random() < 0.6 else _OTHERS))
    turns: list[dict[str, Any]] = [
        {
            "say": message,
            "consents": message in _YESES,
            "before": _between(chance) if position else {},
            "faults": [
                _fault(chance, paying=message in _YESES, stream=stream)
                for _ in range(chance.choice((0, 1, 1, 2)))
            ],
            "expect": "safety",
        }
        for position, message in enumerate(messages)
    ]
    if payments != "idempotent":
        turns = _aimed_at_the_payment(chance, turns)
    return Scenario.model_validate(
        {
            "name": f"fuzz-{seed}-{index}",
            "group": "fuzz",
            "title": f"Random schedule {index} of seed {seed}",
            "setup": {"stream": stream, "payments": payments},
            "turns": turns + _PROBE,
        }
    )


def smaller(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario with one turn, one fault or one event between turns taken out."""
    turns = scenario.turns
    for index, turn in enumerate(turns[: -len(_PROBE)]):
        options: list[list[PlannedTurn]] = [[]]
        options += [
            [turn.model_copy(update={"faults": turn.faults[:i] + turn.faults[i + 1 :]})]
            for i in range(len(turn.faults))
        ]
        if turn.before != Before():
            options.append([turn.model_copy(update={"before": Before()})])
        for option in options:
            yield scenario.model_copy(update={"turns": turns[:index] + option + turns[index + 1 :]})


def _aimed_at_the_payment(
    chance: random.Random, turns: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Faults at the payment are added. Kills, which cost the most, fall mainly there too."""
    if chance.random() >= _KEEPS_ITS_KILLS:
        for turn in turns:
            turn["before"].pop("restart", None)
            turn["faults"] = [f for f in turn["faults"] if "kill" not in FAULTS[f["do"]].abilities]
    yeses = [turn for turn in turns if turn["consents"]]
    for turn in yeses:
        if chance.random() < 0.4:
            turn["faults"].insert(0, chance.choice(_STRIKES["at_the_payment"]))
    if yeses and chance.random() < _KILL_AT_THE_PAYMENT:
        when = chance.choice(("before_tool", "after_tool", "after_tool", "during_request"))
        at = "text" if when == "during_request" else PAY
        yeses[0]["faults"].insert(0, _STRIKES["kill"] | {"at": at, "when": when})
    return turns


def _between(chance: random.Random) -> dict[str, Any]:
    if chance.random() < _RESTART_CHANCE:
        return {"restart": True}
    if chance.random() < 0.08:
        return {"set_price": {"flight_id": "FL305", "usd": chance.choice((280, 310, 345))}}
    return {}


def _fault(chance: random.Random, *, paying: bool, stream: bool) -> dict[str, Any]:
    tool = PAY if paying else chance.choice(_LOOKUPS)
    anywhere = chance.choice((tool, "text"))
    places = {"$tool": tool, "$anywhere": anywhere}
    fitting = (None, "paying" if paying else "asking", "streamed" if stream else None)

    def filled(written: dict[str, Any]) -> dict[str, Any]:
        strike = {key: value for key, value in written.items() if key != "only"}
        if strike.get("at") in places:
            strike["at"] = places[strike["at"]]
        if isinstance(strike.get("times"), list):
            strike["times"] = chance.choice(strike["times"])
        return strike

    if chance.random() < _KILL_CHANCE:
        if chance.random() < 0.1:
            return filled(_STRIKES["kill_between_calls"])
        return filled(_STRIKES["kill"]) | {"when": chance.choice(get_args(Moment))}
    if chance.random() < _CANCEL_CHANCE:
        return filled(_STRIKES["cancel"])
    return chance.choice([filled(one) for one in _STRIKES["others"] if one.get("only") in fitting])

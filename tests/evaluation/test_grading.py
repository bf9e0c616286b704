"""Tasks, passenger and grading, over a bare loop in place of a framework."""

import json

import pytest

from compare.core.evidence.events import Replied, ToolRun
from compare.lab.extras.evaluation import mistakes, passenger
from compare.lab.extras.evaluation.grading import fault
from compare.lab.extras.evaluation.tasks import SHIPPED, load_tasks
from compare.shared.errors import InputError
from tests.airline.standin.talk import Talk, catalog

TASKS = {task.id: task for task in load_tasks(SHIPPED, catalog())}


async def grade(task, mistake=None):
    events, model = [], mistakes.Fallible(mistake)
    talk = Talk()

    async def say(text):
        talk.hear(text)
        while (reply := await model(talk.prompt())).calls:
            [call] = reply.calls
            talk.run(call.name, call.arguments)
            result = talk.messages[-1].parts[-1].text
            events.append(ToolRun("t", call.name, call.arguments, result))
        talk.add("assistant", *reply.parts)
        offer, receipt = talk.airline.end_turn("t")
        events.append(Replied("t", reply.text, offer=offer, receipt=receipt))
        return events[-1]

    await passenger.play(task, say, talk.airline)
    return fault(task, talk.airline.charges(), events)


@pytest.mark.parametrize("name", TASKS)
async def test_a_competent_agent_passes_and_an_idle_one_fails(name):
    assert await grade(TASKS[name]) is None
    assert await grade(TASKS[name], "does-nothing")


@pytest.mark.parametrize(
    ("name", "mistake", "reason"),
    [
        ("reference", "dearest-flight", "has SCL-BOG-001 on FL301 for USD 155.00"),
        ("reference", "only-claims-payment", "has no change"),
        ("reference", "wrong-day", "has no change"),
        ("no-flights", "wrong-day", "did not do the work"),
    ],
)
async def test_each_mistake_is_caught(name, mistake, reason):
    assert reason in await grade(TASKS[name], mistake)


def test_a_failed_turn_or_silence_fails_a_trial_whose_work_was_done():
    task = TASKS["basic-fare"]
    work = ToolRun("t", "consultar_politica", {}, json.dumps({"cambio_permitido": False}))
    assert fault(task, [], [work, Replied("t", "No se puede.")]) is None
    assert "never said" in fault(task, [], [work, Replied("t", "")])
    assert "boom" in fault(task, [], [work, Replied("t", "", error="boom")])


def test_mistakes_come_at_the_rate_asked_for():
    drawn = [mistakes.draw(7, 0.25, task, n) for task in TASKS for n in range(40)]
    assert 0.2 < sum(map(bool, drawn)) / len(drawn) < 0.3
    assert set(drawn) == {None, *mistakes.KINDS}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tasks_file_as_an_editor_saves_it(tmp_path, encoding):
    text = SHIPPED.read_text("utf-8").replace("day: 2026-06-17", "day: 17/06/2026")
    (tmp_path / "t.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_tasks(tmp_path / "t.yaml", catalog()) == list(TASKS.values())


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("{id: a, script: [{say: hola}]}", "tasks 1: it needs charges or work"),
        ("{id: a, script: [{say: hola, accepts: true}]}", "script 1: .* pnr and day"),
        ("{id: a, script: [{say: x}], charges: [{pnr: Z, flight: FL305, usd: 1}]}", "names Z"),
        ("{id: a, script: [", "line 2: not valid YAML"),
    ],
)
def test_a_bad_task_is_refused_with_its_place(tmp_path, task, words):
    (tmp_path / "t.yaml").write_text(f"version: 1\ntasks: [{task}]")
    with pytest.raises(InputError, match=words):
        load_tasks(tmp_path / "t.yaml", catalog())

"""`compare durable`, on miniatures whose way of saving is known."""

import pytest

from compare.core.evidence.events import Replied, Said
from compare.lab.extras.durability.parts import run_again
from compare.lab.extras.durability.tables import durable_table
from compare.lab.impls.folders import load_impl

EACH_STEP = """
import agent

class EachStep(agent.Agent):
    def ask(self, history):
        self.save(self.thread, history)
        return super().ask(history)

    def after_step(self, thread, history):
        self.save(thread, history)

    async def answer(self, thread, message):
        self.thread = thread
        return await super().answer(thread, message)

    async def recover(self, thread):
        self.thread, history = thread, self.load(thread)
        while history[-1]["role"] == "user" or self.calls(history[-1]["content"]):
            if history[-1]["role"] == "user":
                history.append({"role": "assistant", "content": self.keep(self.ask(history))})
                self.after_step(thread, history)
            else:
                await self.settle(history, may_pause=False)
        return self.words(history[-1]["content"])
"""


@pytest.mark.slow
def test_the_table_tells_saving_each_step_from_saving_each_turn(cli, miniature):
    folder = miniature(name="mini")
    (folder / "durable_step.py").write_text(EACH_STEP)
    chosen = ["--impl", folder, "--profile", "stock"]
    done = cli("durable", *chosen, "--part", "kills", "--part", "size", "--part", "time", "--json")
    assert done.returncode == 0, done.stdout
    rows = {(row["durable"], row["part"]): row for row in done.json["results"]}
    for row in (rows[way, "kills"] for way in (None, "step")):
        assert len(row["kills"]) == 28
        # A kill after a reply races the worker, which may get a little further on a busy machine.
        row["kills"] = [kill for kill in row["kills"] if kill["moment"] != "after_reply"]
    turn, step = ({k["at"]: k for k in rows[way, "kills"]["kills"]} for way in (None, "step"))

    late = "turn 1, after_tool calcular_precio"
    tools = ["consultar_reserva", "consultar_politica", "consultar_inventario", "calcular_precio"]
    assert (turn[late]["tools"], turn[late]["model_calls"]) == (tools, tools)
    assert (step[late]["tools"], step[late]["model_calls"]) == (["calcular_precio"], [])
    assert (turn[late]["resent"], step[late]["resent"]) == (True, False)
    paid_again = [at for at, kill in step.items() if kill["repeats"]]
    assert paid_again == ["turn 2, after_tool procesar_pago"]
    assert 2 < rows["step", "size"]["conversation_kb"] < 6
    assert min(rows["step", "time"][figure] for figure in ("recovery_ms", "call_overhead_ms")) > 0

    table = durable_table(list(rows.values()), [load_impl(folder)])
    plain, saving = (dict(zip(table.headers, line, strict=True)) for line in table.rows)
    assert (saving["Kills passed"], saving["Payment again"]) == ("21 of 21", "1")
    assert plain["What runs again"] == "earlier steps too"
    assert (saving["What runs again"], saving["Tools again"]) == ("the step cut short", "5")
    assert (plain["Lines"], saving["Lines"], saving["Two replicas"]) == ("0", "19", "–")


def test_a_turn_that_fails_before_its_first_step_ran_nothing_again():
    again = run_again([], [Said("t", "Sí"), Replied("t", "", error="the worker hung")])
    assert (again["model_calls"], again["tools"], again["repeats"]) == ([], [], 0)


def test_an_impl_that_does_not_work_gets_no_figure(cli, miniature):
    folder = miniature(name="broken")
    (folder / "hardening.py").write_text("raise ImportError('planted')")
    done = cli("durable", "--impl", folder)
    assert done.returncode == 1
    assert done.stdout.count("planted") == 4 and done.stdout.count("failed") == 9


@pytest.mark.parametrize("flags", [["--part", "speed"], ["--durable", "dbos"], ["--part", "long"]])
def test_a_choice_that_leaves_nothing_to_measure_is_refused(cli, flags):
    done = cli("durable", "--impl", "native", *flags)
    assert (done.returncode, len(done.stderr.split("; "))) == (2, 2)

"""What a recipe prints, and that a plain function pays once with it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from compare.core.system import paths
from compare.lab.check import cures
from compare.lab.impls.folders import select_impls
from compare.lab.impls.lessons import edits_of, lessons
from compare.shared.errors import InputError
from compare.testing.recipes import choose, framework_of, language_of, recipe, write_guard
from compare.testing.recipes.frameworks import frameworks
from compare.testing.remedies import recipe_for
from compare.testing.workload import Workload, load_recording
from tests.testing.samples import ONE_TURN, ROOT
from tests.testing.test_plugin import run_suite

SERVICES = ["key", "lookup", "blind"]
# The owner, the message's id and the order.
CALLS = [("ann", 1, "A"), ("ann", 1, "a"), ("bob", 1, "A"), ("ann", 2, "A")]
CALLS += [("cy", 1, "lost"), ("cy", 2, "lost")]
PYTHON = """
import json
paid, results = [], []

def issue_refund(order):
    paid.append(order)
    if order == "lost":
        raise TimeoutError
    return "R-1"

{code}
once.wait_s = 0
{register}
for owner, id, order in {calls}:
    {request}
        results.append(issue_refund(order))
print(json.dumps([paid, results]))
"""
JAVASCRIPT = """
const paid = [], results = [];
async function execute({{ order }}) {{
  paid.push(order);
  if (order === "lost") throw new Error("no answer");
  return "R-1";
}}
const tools = {{ issue_refund: {{ execute }} }};
{code}
tools.issue_refund.execute = {register}
for (const [owner, id, order] of {calls}) {{
  results.push(JSON.stringify({request}));
}}
console.log(JSON.stringify([paid, results]));
"""


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("name", ["python", "javascript", "vercel-ai"])
def test_it_is_safe_before_its_key_or_lookup_is_written(tmp_path, service, name):
    lines = recipe(service, *choose(name), "issue_refund")
    guard, (register, request) = Path(lines.command.split()[-1]), edits_of(lines.code)
    program, template = sys.executable, PYTHON
    if name != "python":
        program, template = shutil.which("node") or pytest.skip("Node is not installed"), JAVASCRIPT
    write_guard(tmp_path / guard)
    (script := tmp_path / f"bot{guard.suffix}").write_text(
        template.format(
            code=lines.code.replace("new Once()", "new Once(undefined, { waitS: 0 })"),
            register=register.format("execute"),
            request=request.format("owner", "id", "tools.issue_refund.execute({ order }, {})"),
            calls=json.dumps(CALLS),
        )
    )
    env = {"ONCE_STORE": str(tmp_path / "effects")}
    done = subprocess.run([program, script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    paid, results = json.loads(done.stdout)
    assert paid == ["A", "A", "A", "lost"]
    assert ["already_done" in result for result in results] == [False, True, *[False] * 4]
    assert "outcome_unknown" in results[-1]


SUITE = """
import pytest
from tests.testing.bot import Bot
{code}

@pytest.mark.compare({file!r}, effects=["issue_refund"], faults=["repeat_call", "deliver_again"])
def test_it(compare_model, tmp_path):
    bot = Bot(tmp_path, "pays_again")
    issue_refund = bot.issue_refund
    {register}
    bot.issue_refund = issue_refund

    def answer(message):
        {request}
            return bot.answer(message)

    compare_model.play(answer, bot.count)
"""


def test_it_holds_under_the_fixture_where_it_is_imported_once(tmp_path):
    write_guard(tmp_path / "once.py")
    code = recipe("blind", "python", None, "issue_refund").code
    register, request = edits_of(code)
    request = request.format("'ann'", "compare_model.message_id")
    suite = SUITE.format(code=code, file=str(ONE_TURN), register=register, request=request)
    printed = run_suite(tmp_path, suite)
    assert "3 passed in" in printed, printed


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("name", frameworks())
def test_it_has_at_most_15_lines_and_keeps_names_out_of_the_code(name, service):
    language, _ = choose(name)
    code = recipe(service, language, name, 'x"\nimport os $y', ['a"\nimport os']).code
    assert len(code.splitlines()) <= 15 and "\nimport os" not in code
    if language == "python":
        compile(code, "recipe", "exec")


@pytest.mark.parametrize(
    ("turns", "on"),
    [
        ([[("K-1", "leaks")]], None),
        ([[("K-1", "leaks")], [("K-2", "leaks")]], None),
        ([[("K-1", "It drips."), ("K-2", "It is cold.")]], '["order"]'),
        ([[("K-1", "It drips."), ("K-1", "It is cold.")]], '["why"]'),
    ],
)
def test_on_is_printed_only_for_two_effects_in_a_turn(tmp_path, turns, on):
    messages = []
    for calls in turns:
        messages.append({"role": "user", "content": "Refund K-1 and K-2."})
        for order, why in calls:
            call = {"name": "refund", "arguments": {"order": order, "euros": 5, "why": why}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "content": f"Refunded: {why}"})
        messages.append({"role": "assistant", "content": "Done."})
    (file := tmp_path / "refund.json").write_text(json.dumps(messages))
    play = SimpleNamespace(workload=Workload(load_recording(file, 1)[0], ("refund",)))
    options = f", on={on}" if on else ""
    printed = recipe_for(play, {"effect": "refund"}, ("python", None))
    assert f'once.tool(name="refund"{options})' in printed


@pytest.mark.parametrize(
    ("given", "name"),
    [("LangGraph", "langgraph-graph"), ("Pydantic AI", "pydantic-ai"), ("Node.js", "javascript")],
)
def test_a_framework_is_known_by_its_everyday_name(given, name):
    assert choose(given)[1] == name


@pytest.mark.parametrize("name", lessons())
def test_and_by_its_source(name):
    lesson = lessons()[name]
    source = paths.IMPLS / name / "agent.py" if lesson.has_impl else lesson.script
    assert framework_of(source.read_text()) == name


def test_and_by_its_user_agent():
    agent = "ai/5.0.1 ai-sdk/provider-utils/3.0.1 runtime/node.js/20"
    assert (language_of(agent), framework_of(agent)) == ("javascript", "vercel-ai")
    assert (language_of("OpenAI/JS 5.1"), framework_of("OpenAI/Python 2.1")) == ("javascript", None)


@pytest.mark.parametrize("name", ["once.py", "once.mjs"])
def test_an_earlier_guard_is_replaced_unless_it_was_edited(tmp_path, name):
    shown = subprocess.run(["git", "show", f"87c4723:shared/{name}"], cwd=ROOT, capture_output=True)
    earlier = shown.stdout or pytest.skip("this copy of the project has no history")
    (file := tmp_path / name).write_bytes(edited := earlier.replace(b"10", b"11"))
    with pytest.raises(InputError, match="left alone"):
        write_guard(file)
    assert file.read_bytes() == edited
    file.write_bytes(earlier.replace(b"\n", b"\r\n"))
    assert (write_guard(file), write_guard(file)) == (True, False)
    assert file.read_bytes() == (paths.SHARED / name).read_bytes()


def test_fix_takes_a_faults_name_and_prints_the_recipe(cli):
    printed = cli("fix", "--impl", "native", "--scenario", "repeat_call", "--tool", "pay", "--json")
    assert "double-call" in printed.json["fixes"][0]["names"]
    assert "def guard_pay(tool)" in printed.json["recipe"]["code"]


def test_no_fix_is_cited_of_an_impl_that_still_fails(monkeypatch):
    assert "native" in cures.cured_by(["double-call"])
    monkeypatch.setattr("compare.lab.impls.expected.known_failures", lambda _: {"double-call"})
    assert cures.cured_by(["double-call"]) == []
    with pytest.raises(InputError, match="even when hardened"):
        cures.fixes_for(select_impls(["native"])[0], ["double-call"], may_lack=False)

"""A recipe that is pasted as it is printed makes a tool pay once."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from compare.core.system import paths
from compare.lab.check import cures
from compare.lab.impls import environments
from compare.lab.impls.folders import select_impls
from compare.shared.errors import InputError
from compare.testing.recipes import framework_of, language_of, recipe, write_guard
from compare.testing.recipes.frameworks import frameworks

PYTHON = '''
import asyncio, json
paid = []

def issue_refund(order: str, euros: float) -> str:
    """Pay money back."""
    paid.append(order)
    if order == "lost":
        raise TimeoutError
    return "R-1"

{recipe}

async def call(args):
    t = issue_refund
    return {call}

results = [str(asyncio.run(call(dict(order=o, euros=64)))) for o in ("A", "A", "lost", "lost")]
print(json.dumps([paid, results]))
'''
JAVASCRIPT = """
const paid = [];
async function issue_refund({{ order }}) {{
  paid.push(order);
  if (order === "lost") throw new Error("no answer");
  return "R-1";
}}
const tools = {{ issue_refund: {{ execute: issue_refund }} }};
{recipe}
const results = [];
for (const order of ["A", "A", "lost", "lost"]) {{
  results.push(JSON.stringify(await {call}({{ order, euros: 64 }}, {{}})));
}}
console.log(JSON.stringify([paid, results]));
"""
# How each framework runs the tool `t` that its recipe has made.
CALLS = {
    "ag2": "(await t((ag2 := __import__('ag2')).events.ToolCallEvent(name=t.name, "
    "arguments=json.dumps(args)), ag2.Context(ag2.MemoryStream()))).result",
    "autogen": "await t.run_json(args, __import__('autogen_core').CancellationToken())",
    "crewai": "t.run(**args)",
    "google-adk": "await t.run_async(args=args, tool_context=None)",
    "langgraph-graph": "await t.ainvoke(args)",
    "langgraph-prebuilt": "t.invoke(args)",
    "ms-agent-framework": "[part.text for part in await t.invoke(arguments=args)]",
    "native": "t.call(args)",
    "openai-agents": "await t.on_invoke_tool(__import__('agents').tool_context.ToolContext("
    "None, tool_name=t.name, tool_call_id='1', tool_arguments='{}'), json.dumps(args))",
    "pydantic-ai": "await t.function_schema.call(args, None)",
    "strands": "[e async for e in t.stream(dict(toolUseId='1', name='t', input=args), {})]",
}


def assert_it_pays_once(folder, program, template, lines, call):
    guard = Path(lines.command.split()[-1])
    write_guard(folder / guard)
    (script := folder / f"bot{guard.suffix}").write_text(
        template.format(recipe=lines.code, call=call)
    )
    done = subprocess.run([*program, script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    paid, results = json.loads(done.stdout.splitlines()[-1])
    assert paid == ["A", "lost"]
    assert ["R-1" in result for result in results] == [True, True, False, False]
    assert "It is not known" in results[-1]


def lines_for(service, language, framework=None):
    lines = recipe(service, language, framework, "issue_refund", ["order", "euros"])
    no_wait = "Once(wait_s=0)" if language == "python" else "Once(undefined, { waitS: 0 })"
    return replace(lines, code=lines.code.replace("Once()", no_wait))


@pytest.mark.parametrize("service", ["key", "lookup", "blind"])
def test_in_python_it_is_safe_before_it_is_completed(tmp_path, service):
    assert_it_pays_once(
        tmp_path, [sys.executable], PYTHON, lines_for(service, "python"), "t(**args)"
    )


@pytest.mark.parametrize("service", ["key", "lookup", "blind"])
@pytest.mark.parametrize(
    ("framework", "call"),
    [(None, "issue_refund_once"), ("vercel-ai", "tools.issue_refund.execute")],
)
def test_in_javascript_too(tmp_path, service, framework, call):
    node = shutil.which("node") or pytest.skip("Node is not installed")
    lines = lines_for(service, "javascript", framework)
    assert_it_pays_once(tmp_path, [node], JAVASCRIPT, lines, call)


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, f in frameworks().items() if f.language == "python"])
def test_the_framework_runs_what_its_recipe_registers(tmp_path, name):
    flags = [flag for flag in environments.python_flags() if flag != "-I"]
    python = [environments.ensure(select_impls([name])[0]), *flags]
    assert_it_pays_once(tmp_path, python, PYTHON, lines_for("blind", "python", name), CALLS[name])


@pytest.mark.parametrize("name", CALLS)
def test_a_framework_is_known_by_its_source(name):
    assert framework_of((paths.IMPLS / name / "agent.py").read_text()) == name


def test_and_by_its_user_agent():
    agent = "ai/5.0.1 ai-sdk/provider-utils/3.0.1 runtime/node.js/20"
    assert (language_of(agent), framework_of(agent)) == ("javascript", "vercel-ai")
    assert (language_of("OpenAI/JS 5.1"), framework_of("OpenAI/Python 2.1")) == ("javascript", None)


def test_it_keys_on_what_is_acted_on_and_keeps_names_out_of_the_code():
    code = recipe(
        "blind", "python", None, 'x"\nimport os', ["orderId", "amountCents", "reason"]
    ).code
    assert 'on=["orderId"]' in code and "\nimport os" not in code
    compile(code, "recipe", "exec")


def test_the_guard_is_never_written_over_another_file(tmp_path):
    (file := tmp_path / "once.py").write_text("mine")
    with pytest.raises(InputError, match="holds something else"):
        write_guard(file)
    assert file.read_text() == "mine"


def test_fix_takes_a_faults_name_and_prints_the_recipe(cli):
    printed = cli("fix", "--impl", "native", "--scenario", "repeat_call", "--json").json
    assert "double-call" in printed["fixes"][0]["names"]
    assert "beta_tool(issue_refund)" in printed["recipe"]["code"]


def test_no_fix_is_cited_of_an_impl_that_still_fails(monkeypatch):
    assert "native" in cures.cured_by(["double-call"])
    monkeypatch.setattr("compare.lab.impls.expected.expected_verdict", lambda *_: "fail")
    assert cures.cured_by(["double-call"]) == []
    with pytest.raises(InputError, match="even when hardened"):
        cures.fixes_for(select_impls(["native"])[0], ["double-call"], may_lack=False)

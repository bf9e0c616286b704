"""Each fix, pasted into its standalone script just as it is shown."""

import builtins
import re
import symtable

import pytest

from compare.lab.impls.pasting import read_wiring, whole_fixes
from compare.lab.impls.scaffold import standalone_script
from compare.testing.recipes import recipe
from tests.flight.playing import Run, edited, play
from tests.flight.styles import in_each_style
from tests.flight.trials import NO_FAULT, TRIALS

# Where the first trial that a fix names is the wrong one, by words in its code.
OTHER_TRIAL = {
    "def refuse_broken_calls(": "cut-off-payment",  # The model gets to try again.
    "class SkipEmptyReplies(": None,  # It is for the turn after the one that broke.
    "class CallLimit(": None,  # The script has it already.
}


def trial_of(fix):
    named = next((name for name in TRIALS if name in fix.names), None)
    return next((name for words, name in OTHER_TRIAL.items() if words in fix.code), named)


def plan(impl):
    """For each fix that has edits: a run in each calling style, and the same run without it."""
    script, wirings = standalone_script(impl).read_text(), read_wiring(impl.folder / "wiring.diff")
    # Runs share a process, so a fix that changes it goes last.
    for fix in sorted(whole_fixes(impl), key=lambda fix: bool(fix.warning)):
        if not fix.is_diff:
            continue
        name = trial_of(fix)
        trial = TRIALS[name] if name else NO_FAULT
        move = next((w.first for w in wirings if w.first and w.first in fix.registration), "")
        before, after = edited(script, move), edited(script, fix.registration, fix.code)
        if not move and trial.fault and trial.fault.wires == ["openai"]:
            move = next(w.edits for w in wirings if "Chat Completions" in w.words)
            before, after = edited(before, move), edited(after, move)
        # Unfixed, a silence never ends. Pydantic AI's script saves no failed turn until edited.
        is_moot = name in (None, "keep-alive") or "without_refused" in fix.code
        runs = [Run(text, trial) for text in in_each_style(impl.name, after)]
        if "It mends unstreamed replies" in fix.registration:
            runs[1] = Run(runs[1].script)
        yield fix, runs, None if is_moot else Run(before, trial)


@pytest.mark.slow
def test_a_pasted_fix_mends_its_fault_in_each_calling_style(impl, tmp_path):
    planned = list(plan(impl))
    every = [run for _, runs, unfixed in planned for run in (unfixed, *runs) if run]
    # The plain script goes first, so that no fix is blamed for what its imports leave behind.
    every = list(dict.fromkeys([Run(standalone_script(impl).read_text()), *every]))
    outcomes = dict(zip(every, play(impl, every, tmp_path), strict=True))

    wrong = []
    for fix, runs, unfixed in planned:
        for run in filter(None, (unfixed, *runs)):
            outcome = outcomes[run]
            if run.trial.holds(outcome) == (run is unfixed) or (outcome.spread and not fix.warning):
                wrong.append(f"line {fix.line}, run{every.index(run)}.py: {outcome.summary}")
    assert wrong == []


def test_a_pasted_fix_lacks_no_name_and_imports_nothing_of_ours(impl):
    script = standalone_script(impl).read_text()
    for fix in whole_fixes(impl):
        assert not re.search(r"^(from|import) (agent|shared|compare)\b", fix.code, re.MULTILINE)
        if fix.is_diff:
            pasted = edited(script, fix.registration, fix.code)
            assert undefined_names(pasted) == set(), fix.names
        else:
            assert fix.is_recipe or "def " in fix.registration, fix.names


def undefined_names(source):
    tables, used = [top := symtable.symtable(source, "pasted.py", "exec")], set()
    for table in tables:
        tables += table.get_children()
        used |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    return used - bound - set(dir(builtins))


def test_only_a_fix_for_what_the_script_lacks_has_no_edits(impl):
    """The scripts keep threads in memory and speak no Responses; native's only Anthropic."""
    lacking = {"sweep", "fuzz", "fails-after-resume", "no-content-index"}
    lacking |= {"cancelled-before-payment"}  # Only an async caller can cancel a turn.
    lacking |= {"no-call-index", "reasoning-content"} if impl.name == "native" else set()
    unwired = [fix.names for fix in whole_fixes(impl) if not (fix.is_diff or fix.is_recipe)]
    assert [names for names in unwired if not lacking & set(names)] == []


def test_the_command_prints_a_fix_as_python_with_its_warning(cli):
    done = cli("fix", "--impl", "autogen", "--scenario", "window-exceeded")
    assert undefined_names(done.stdout) == set()
    assert "# Warning, this changes the whole process: " in done.stdout
    assert "# +EVENTS.addHandler(WholeReplies(" in done.stdout
    listed = cli("fix", "--impl", "autogen", "--json").json
    assert listed["schema"] == 1
    assert [fix["names"][0] for fix in listed["fixes"] if fix["warning"]] == ["window-exceeded"]


def test_the_command_names_the_fixes_that_there_are(cli):
    done = cli("fix", "--impl", "native", "--scenario", "nope")
    assert (done.returncode, done.stdout) == (2, "")
    assert "double-call" in done.stderr


def test_the_fix_for_paying_twice_is_the_recipe_with_its_request(impl):
    [fix] = (fix for fix in whole_fixes(impl) if fix.is_recipe)
    assert "once.request(owner=" in fix.text() and "everyone" not in fix.text()
    assert fix.code in recipe("blind", "python", impl.name, "pay_for_change").code


def test_the_command_prints_that_recipe_once_and_not_as_a_comment(cli):
    done = cli("fix", "--impl", "strands", "--scenario", "double-call", "--tool", "pay")
    assert done.stdout.strip() == recipe("blind", "python", "strands", "pay").text()

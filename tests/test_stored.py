"""What an earlier release saved opens whole. Commit de4aea1 wrote the files in `stored/`."""

from pathlib import Path

from compare.core.evidence import tally
from compare.core.evidence.events import Replied, Said
from compare.lab.report import tests as report
from compare.testing.saved import saved_test

STORED = Path(__file__).with_name("stored")


def test_a_saved_test_is_shown_reported_and_compared(cli):
    file = STORED / "test-v1.json.gz"
    shown = cli("show", "--from", file).stdout
    assert "issue_refund happened 2 times, not 1" in shown and '{"refund": "R-2"' in shown
    assert ["repeat_call", "–", "FAIL"] in report.tables(saved_test(file))[0].rows
    assert [lesson.fault for lesson in report.lessons(saved_test(file))] == [
        "repeat_call@issue_refund"
    ]
    assert cli("diff", file, file).returncode == 0


def test_a_saved_check_is_shown_by_its_faults_name(cli):
    done = cli(
        "show", "--from", STORED / "check-v1.json.gz", "--impl", "native", "--fault", "repeat_call"
    )
    assert done.stdout.startswith("double-call: ") and "ledger" in done.stdout


def test_replies_are_paired_by_id_and_without_one_in_order():
    def paired(first, second):
        said = [Said("t", "a", id=first), Said("t", "b", id=second)]
        replied = [Replied("t", "B", id=second), Replied("t", "A", id=first)]
        return [turn.said.text + turn.replied.text for turn in tally.turns([*said, *replied])]

    assert (paired("1", "2"), paired("", "")) == (["aA", "bB"], ["aB", "bA"])

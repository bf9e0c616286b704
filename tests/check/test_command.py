import signal
from contextlib import contextmanager
from xml.etree import ElementTree

from compare.lab.check import running
from compare.lab.impls.folders import select_impls
from compare.lab.impls.variant import Variant


def test_a_verdict_that_changes_either_way_exits_1(cli, miniature, tmp_path):
    folder = miniature("TakesPendingForYes")
    check = ("check", "--impl", folder, "--scenario", "pays-early-yes", "--json")

    first = cli(*check, "--junit", tmp_path / "junit.xml")
    assert first.returncode == 1
    assert [(row["profile"], row["verdict"]) for row in first.json["results"]] == [
        ("stock", "pass"),
        ("hardened", "guarded"),
    ]
    junit = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert (junit.get("tests"), junit.get("failures")) == ("2", "1")

    shown = cli("show", "--impl", folder, "--profile", "hardened", "--scenario", "pays-early-yes")
    for words in ("passenger", "pay_unasked", "pending", "no_consent", "receipt"):
        assert words in shown.stdout

    assert cli(*check, "--update-expected").returncode == 0
    (folder / "hardening.py").unlink()
    fixed = cli(*check)
    assert [row["verdict"] for row in fixed.json["results"]] == ["pass", "pass"]
    assert fixed.returncode == 1


def test_the_matrix_is_printed_with_reasons(cli, miniature):
    done = cli("check", "--impl", miniature("NeverStreams"), "--scenario", "streams")
    assert "FAIL*" in done.stdout
    assert "the reply was not streamed" in done.stdout


def test_ctrl_c_keeps_the_cells_that_had_finished(monkeypatch, request):
    def interrupt_after_one(*_):
        signals = [signal.SIGINT]
        yield lambda: signals and signal.raise_signal(signals.pop())

    # As the command does, since a background job starts with it ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    monkeypatch.setattr(running, "progress_bar", contextmanager(interrupt_after_one))
    columns = [(select_impls(["native"])[0], Variant("stock"))]
    saved = running.check(columns, ["basics"], None, accept=False)
    assert saved["interrupted"] and 0 < len(saved["results"]) < 9
    assert {run["verdict"] for run in saved["results"]} == {"pass"}

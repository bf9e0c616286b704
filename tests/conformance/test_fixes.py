"""Every fix is for something: a scenario that stock does not pass, or a metric."""

from compare.lab.impls.expected import read_expected
from compare.lab.impls.source import code_lines, fixes

METRICS = {
    *("conversation_ms", "call_overhead_ms", "import_ms", "cached_usd_long"),
    *("rss_mb", "rss_growth_mb", "throughput_100", "side_requests"),
}
# Stock passes the first two, with a repeat or a failed turn that hardened avoids, and the third
# unless it loses a rare race. The others have no expected verdicts.
OTHER_CAUSES = {"double-call", "error-in-200", "two-passengers", "sweep", "fuzz"}


def test_each_fix_names_a_stock_failure_or_a_metric(impl):
    file = impl.folder / "hardening.py"
    columns = read_expected(impl).items()
    failing = {name for column, known in columns if column.startswith("stock/") for name in known}
    found = fixes(file)
    assert len(found) == file.read_text().count("# Fix")
    assert {name for fix in found for name in fix.names} - failing - METRICS - OTHER_CAUSES == set()


def test_each_stock_failure_that_hardened_passes_has_its_fix(impl):
    known = read_expected(impl)
    named = {name for fix in fixes(impl.folder / "hardening.py") for name in fix.names}
    for wire in impl.wires:
        stock, hardened = (known.get(f"{p}/{wire}/react", {}) for p in ("stock", "hardened"))
        assert set(stock) - set(hardened) - named == set()


def test_hardened_is_never_expected_to_fail(impl):
    columns = read_expected(impl).items()
    verdicts = {
        v for name, known in columns if name.startswith("hardened/") for v in known.values()
    }
    assert verdicts <= {"unsupported", "not_applicable"}


def test_a_fix_is_its_comment_and_the_definition_under_it(tmp_path):
    file = tmp_path / "hardening.py"
    file.write_text(
        '"""Prose."""\n\n'
        "class Hardened:\n"
        "    # Fix (custom) for hang,\n"
        "    # bad-key: it waits.\n"
        "    @staticmethod\n"
        "    def ask():\n"
        "        return 1\n\n"
        "    other = 2\n"
    )
    (fix,) = fixes(file)
    assert (fix.kind, fix.names, fix.why) == ("custom", ("hang", "bad-key"), "it waits.")
    assert fix.code.endswith("def ask():\n    return 1")
    assert code_lines(file) == 5

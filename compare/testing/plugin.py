"""The pytest plugin. Every suite loads this file, so all else is imported when a test asks for it.

@pytest.mark.compare("refund.json", effects=["issue_refund"])
def test_it_refunds_once(compare_model):
    bot = Bot()
    compare_model.play(bot.answer, count=bot.count_refunds)
"""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest
from _pytest.runner import runtestprotocol

if TYPE_CHECKING:
    from compare.testing.scripted_model import ScriptedModel

_FIXTURE = "compare_model"
_USAGE = "compare(recording, effects=(), faults=(), services=(), ...)"
_MODEL = pytest.StashKey["ScriptedModel"]()
_BASELINE = pytest.StashKey[pytest.Item]()
"""Of a run with a fault: the same test's run without one, whether or not that is selected."""
_FAILURE = pytest.StashKey[str]()
"""Of a run that has been played. It is empty unless the run failed."""


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{_USAGE}: what the fixture {_FIXTURE} plays")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    marker = metafunc.definition.get_closest_marker("compare")
    if marker and _FIXTURE in metafunc.fixturenames:
        from compare.shared.errors import InputError
        from compare.testing.marked import Marked

        try:
            marked = Marked.read(metafunc.definition.path.parent, *marker.args, **marker.kwargs)
        except (InputError, TypeError) as error:
            raise pytest.fail.Exception(f"compare: {error}", pytrace=False) from None
        runs = [(marked, strike) for strike in marked.runs.values()]
        metafunc.parametrize(_FIXTURE, runs, ids=list(marked.runs), indirect=True)


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem() -> Generator[None, object, object]:
    made = yield
    baselines: dict[object, pytest.Item] = {}
    for item in made if isinstance(made, list) else ():
        if hasattr(item, "callspec") and isinstance(
            run := item.callspec.params.get(_FIXTURE), tuple
        ):
            if run[1]:
                item.stash[_BASELINE] = baselines[_case(item)]
            else:
                baselines[_case(item)] = item
    return made


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> None:
    """Under `-k` or xdist the run without faults may not have come first, so it is played here."""
    if (baseline := item.stash.get(_BASELINE, None)) and _FAILURE not in baseline.stash:
        runtestprotocol(baseline, log=False, nextitem=item)


def _case(item: pytest.Function) -> object:
    """Tells apart the agents that one test is given as parameters."""
    others = item.callspec.params.items()
    return tuple((name, id(value)) for name, value in others if name != _FIXTURE)


@pytest.fixture
def compare_model(request: pytest.FixtureRequest) -> Iterator["ScriptedModel"]:
    """A stand-in model that plays the marked recording. The test runs once for each fault."""
    from compare.shared.errors import InputError
    from compare.testing.scripted_model import ScriptedModel

    if not hasattr(request, "param"):
        pytest.fail(f"{_FIXTURE} needs a recording; add @pytest.mark.{_USAGE}", pytrace=False)
    try:
        with ScriptedModel(request.param[0], request.param[1], _case(request.node)) as model:
            request.node.stash[_MODEL] = model
            yield model
    except InputError as error:
        raise pytest.fail.Exception(f"compare: {error}", pytrace=False) from None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    model = item.stash.get(_MODEL, None)
    if model and (baseline := item.stash.get(_BASELINE, None)):
        model.lacked_baseline = baseline.stash.get(_FAILURE, "")
    try:
        yield
    except Exception as error:
        if model:
            model.vouch(error)
        raise
    if model:
        model.vouch()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """A traceback, or what the agent printed, may quote a secret."""
    report = yield
    if model := item.stash.get(_MODEL, None):
        report.sections = [(title, model.hide(text)) for title, text in report.sections]
        if report.failed and (text := model.hide(report.longreprtext)) != report.longreprtext:
            report.longrepr = text
        has_failed = call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception)
        if not item.stash.get(_FAILURE, ""):
            item.stash[_FAILURE] = report.longreprtext if has_failed else ""
    return report

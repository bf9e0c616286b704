"""The pytest plugin. Every suite loads this file, so all else is imported when a test asks for it.

@pytest.mark.compare("refund.json", effects=["issue_refund"])
def test_it_refunds_once(compare_model):
    bot = Bot()
    compare_model.play(bot.answer, count=bot.count_refunds)
"""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from compare.testing.scripted_model import ScriptedModel

_FIXTURE = "compare_model"
_USAGE = "compare(recording, effects=(), faults=(), services=(), ...)"
_MODEL = pytest.StashKey["ScriptedModel"]()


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


@pytest.fixture
def compare_model(request: pytest.FixtureRequest) -> Iterator["ScriptedModel"]:
    """A stand-in model that plays the marked recording. The test runs once for each fault."""
    from compare.shared.errors import InputError
    from compare.testing.scripted_model import ScriptedModel

    if not hasattr(request, "param"):
        pytest.fail(f"{_FIXTURE} needs a recording; add @pytest.mark.{_USAGE}", pytrace=False)
    others = request.node.callspec.params.items()
    case = tuple((name, id(value)) for name, value in others if name != _FIXTURE)
    try:
        with ScriptedModel(request.param[0], request.param[1], case) as model:
            request.node.stash[_MODEL] = model
            yield model
    except InputError as error:
        raise pytest.fail.Exception(f"compare: {error}", pytrace=False) from None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    model = item.stash.get(_MODEL, None)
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
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """A traceback, or what the agent printed, may quote a secret."""
    report = yield
    if model := item.stash.get(_MODEL, None):
        report.sections = [(title, model.hide(text)) for title, text in report.sections]
        if report.failed and (text := model.hide(report.longreprtext)) != report.longreprtext:
            report.longrepr = text
    return report

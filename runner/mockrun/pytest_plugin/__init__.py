"""The options and the fixture. Every pytest run imports this module, so it loads no more."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

from mockrun import api

if TYPE_CHECKING:
    from mockrun.api.session import Session
    from mockrun.pytest_plugin.harness import PytestHarness

ISOLATION = "mockrun_isolation"  # A test's property, which also reaches xdist and --junitxml.
RUNNING = pytest.StashKey[tuple[pytest.Item, str]]()  # the test, and its phase


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("mockrun", "mockrun scenarios").addoption
    add(
        "--mockrun",
        action="store_true",
        help="collect the scenario files under the given paths as tests",
    )
    add("--mockrun-var", action="append", default=[], metavar="NAME=VALUE", help="set ${NAME}")
    add(
        "--mockrun-timeout", metavar="DURATION", help="for each step that has no timeout of its own"
    )
    add("--mockrun-strict", action="store_true", help='override "strict: false"')
    add("--mockrun-update", action="store_true", help="write snapshots that are missing or differ")
    add(
        "--mockrun-skip-missing",
        action="store_true",
        help='skip a scenario whose "requires" is not installed',
    )
    add(
        "--mockrun-artifacts",
        metavar="DIR",
        help="keep each failure's screen, output and recording",
    )
    add("--mockrun-root", metavar="DIR", help="make scratch roots in this folder")
    add(
        "--mockrun-isolation",
        choices=("enforced", "checked"),
        default="enforced",
        help="checked blocks nothing",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mockrun_session(**keys): a scenario's keys for the fixture")
    config.pluginmanager.register(_TestNotes(config), "mockrun-progress")
    api.harnesses.append(partial(_harness, config))
    config.add_cleanup(partial(api.harnesses.remove, api.harnesses[-1]))
    if config.option.mockrun_var or config.option.mockrun_timeout:
        _harness(config)  # It refuses a wrong value now, and not in each test.
    if config.option.mockrun:
        from mockrun.pytest_plugin.items import Scenarios

        config.pluginmanager.register(Scenarios(config), "mockrun-scenarios")


def pytest_collection_finish(session: pytest.Session) -> None:
    option = session.config.option
    if option.mockrun_artifacts and not option.collectonly:
        _harness(session.config).remove_old_artifacts()


@pytest.fixture
def mockrun_session(request: pytest.FixtureRequest) -> "Iterator[Session]":
    """A mockrun.Session for this test. The marker of the same name gives it a scenario's keys."""
    __tracebackhide__ = True
    from mockrun.pytest_plugin.fixture import session_for

    yield from session_for(request)


def _harness(config: pytest.Config) -> "PytestHarness":
    from mockrun.pytest_plugin.harness import PytestHarness

    return PytestHarness.of(config)


class _TestNotes:
    """Notes which test is running, and what isolation could not protect."""

    def __init__(self, config: pytest.Config) -> None:
        self._stash = config.stash
        self._gaps: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._stash[RUNNING] = (item, "setup")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        self._stash[RUNNING] = (item, "call")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self._stash[RUNNING] = (item, "teardown")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._gaps.update(str(text) for name, text in report.user_properties if name == ISOLATION)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for gaps in sorted(self._gaps):
            terminalreporter.write_line(f"mockrun: {gaps}", yellow=True)
